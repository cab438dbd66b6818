#pragma once

// The completion handler behind use_process and use_mailbox.

#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/error.hpp>
#include <boost/asio/execution/blocking.hpp>
#include <boost/asio/experimental/channel_error.hpp>
#include <boost/asio/post.hpp>
#include <boost/system/system_error.hpp>
#include <errand/detail/asio_reactor.hpp>
#include <errand/detail/io_operation.hpp>
#include <errand/detail/step.hpp>
#include <exception>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace errand::detail {

// Runs functions inside a process's waits. Asio runs every part of an operation on its handler's executor, so none of
// them races with the process's own use of the stream, or with its cancelling.
class ProcessExecutor {
 public:
  explicit ProcessExecutor(const IoOperation& operation) noexcept
      : process_(operation.owner()), operation_(operation.ref()) {}
  bool operator==(const ProcessExecutor&) const noexcept = default;

  static constexpr auto query(boost::asio::execution::blocking_t /*property*/) noexcept {
    return boost::asio::execution::blocking_t::never;
  }

  template <class Function>
  void execute(Function function) const {
    post_step(process_, std::make_unique<StepOf<Function>>(operation_, std::move(function)));
  }

 private:
  template <class Function>
  struct StepOf final : Step {
    StepOf(Ref of, Function&& given) : Step(of), function(std::move(given)) {}
    void run() override { function(); }
    Function function;
  };

  Pid process_;
  Ref operation_;
};

template <class T>
concept IoFailure =
    std::is_same_v<std::decay_t<T>, boost::system::error_code> || std::is_same_v<std::decay_t<T>, std::exception_ptr>;

// What a handler's parameters come to: without a leading failure, nothing, one value or a tuple.
template <class... Values>
struct IoValues : std::type_identity<std::tuple<std::decay_t<Values>...>> {};
template <>
struct IoValues<> : std::type_identity<void> {};
template <class Value>
struct IoValues<Value> : std::decay<Value> {};

template <class... Parameters>
struct IoResult : IoValues<Parameters...> {};
template <IoFailure Failure, class... Values>
struct IoResult<Failure, Values...> : IoValues<Values...> {};

// Never inlined, since Asio reads a thread-local here, just after a wait.
struct Cancellation : boost::asio::cancellation_signal, Pooled {
  [[gnu::noinline]] ~Cancellation() { asm volatile(""); }
};

template <class R>
class IoOutcome final : public IoOperation, public Pooled {
 public:
  explicit IoOutcome(Delivery delivery) : IoOperation(delivery) {}
  // The co_spawn of Boost 1.81 passes a cancellation on through its executor, with a bare pointer into the signal. So
  // the signal goes through that queue behind it.
  ~IoOutcome() {
    withdraw(CallSite::unknown());
    if (was_cancelled_ && exception_)
      boost::asio::post(AsioReactor::current_context(), [kept = std::move(cancellation_)] {});
  }

  boost::asio::cancellation_slot slot() noexcept { return cancellation_->slot(); }

  template <class... Values>
  void store(Values&&... values) {
    value_.emplace(std::forward<Values>(values)...);
  }
  void store_failure(boost::system::error_code error) noexcept { error_ = error; }
  void store_failure(std::exception_ptr exception) noexcept { exception_ = std::move(exception); }

  // Once it is settled.
  R take(bool in_time) {
    if (!value_) error_ = boost::asio::error::operation_aborted;  // Its handler was destroyed.
    if (error_ || (exception_ && *exception_)) throw_failure(in_time);
    if constexpr (!std::is_void_v<R>) return std::move(*value_);
  }

 private:
  void request_cancellation() override {
    was_cancelled_ = true;
    cancellation_->emit(boost::asio::cancellation_type::terminal);
  }

  [[noreturn]] void throw_failure(bool in_time) const {
    const auto throw_if_timed_out = [in_time](boost::system::error_code error) {
      const bool was_cancelled = error == boost::asio::error::operation_aborted ||
                                 error == boost::asio::experimental::error::channel_cancelled;
      if (in_time || !was_cancelled) return;
      throw boost::system::system_error{boost::asio::error::timed_out};
    };
    throw_if_timed_out(error_);
    if (error_) throw boost::system::system_error{error_};
    try {
      std::rethrow_exception(*exception_);
    } catch (const boost::system::system_error& error) {
      throw_if_timed_out(error.code());
      throw;
    }
  }

  std::unique_ptr<Cancellation> cancellation_ = std::make_unique<Cancellation>();
  bool was_cancelled_ = false;
  std::optional<std::conditional_t<std::is_void_v<R>, std::tuple<>, R>> value_;
  boost::system::error_code error_;
  std::optional<std::exception_ptr> exception_;  // Only for the likes of co_spawn.
};

template <class... Parameters>
class IoHandler {
 public:
  using Outcome = IoOutcome<typename IoResult<Parameters...>::type>;

  // Never inlined: Asio reads thread-locals here, and the caller's last wait may have changed the thread.
  template <class Initiation, class... Arguments>
  [[gnu::noinline]] static void start(Outcome& outcome, Initiation&& initiation, Arguments&&... arguments) {
    std::forward<Initiation>(initiation)(IoHandler{outcome}, std::forward<Arguments>(arguments)...);
  }

  void operator()(Parameters... results) {
    store(*outcome_, std::forward<Parameters>(results)...);
    outcome_.reset();
  }

  using executor_type = ProcessExecutor;
  executor_type get_executor() const noexcept { return executor_; }
  // From Boost 1.82 on, an operation that is complete at once then skips the reactor.
  using immediate_executor_type = ProcessExecutor;
  executor_type get_immediate_executor() const noexcept { return executor_; }
  using cancellation_slot_type = boost::asio::cancellation_slot;
  cancellation_slot_type get_cancellation_slot() const noexcept { return slot_; }

 private:
  struct Settle {
    void operator()(Outcome* outcome) const noexcept { outcome->settle(); }
  };

  explicit IoHandler(Outcome& outcome) noexcept : outcome_(&outcome), executor_(outcome), slot_(outcome.slot()) {
    outcome.begin();
  }

  template <class... Values>
  static void store(Outcome& outcome, Values&&... values) {
    outcome.store(std::forward<Values>(values)...);
  }
  template <IoFailure Failure, class... Values>
  static void store(Outcome& outcome, Failure&& failure, Values&&... values) {
    outcome.store_failure(std::forward<Failure>(failure));
    outcome.store(std::forward<Values>(values)...);
  }

  std::unique_ptr<Outcome, Settle> outcome_;
  // Copies, since Asio also asks a handler that it has moved from.
  executor_type executor_;
  cancellation_slot_type slot_;
};

}  // namespace errand::detail
