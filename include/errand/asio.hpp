#pragma once

// Boost.Asio and Beast as sequential code. The parts of an operation run inside the waits of the process that started
// it, so a process is a strand: it may read and write one stream at once, TLS and WebSocket included.

#include <boost/asio/async_result.hpp>
#include <boost/asio/io_context.hpp>
#include <chrono>
#include <errand/detail/asio_handler.hpp>
#include <errand/detail/asio_reactor.hpp>
#include <errand/errand.hpp>
#include <errand/io_done.hpp>
#include <memory>
#include <stdexcept>
#include <utility>

namespace errand {

// The executor that the caller's runtime runs. Objects made with it must not outlive that runtime. Plain callbacks on
// it run one at a time, outside any process, and must not block. Throws std::logic_error on an ordinary thread, and
// under simulation.
inline boost::asio::io_context::executor_type io_executor() {
  return detail::AsioReactor::current_context().get_executor();
}

struct UseProcess {
  // If the time runs out, the operation is cancelled and throws asio::error::timed_out. This form also notes the
  // caller's line, with or without a time.
  constexpr UseProcess operator()(TimeLimit time = never, detail::CallSite caller = {}) const noexcept {
    return {time, caller};
  }

  static constexpr auto never = std::chrono::steady_clock::time_point::max();
  TimeLimit limit = never;
  detail::CallSite site = detail::CallSite::unknown();
};

// A completion token that makes the operation a wait. It returns the operation's results: nothing, a value or a tuple.
// An error_code is thrown as boost::system::system_error. An exit signal cancels the operation, and waits for it.
inline constexpr UseProcess use_process;

struct UseMailbox {};

// A completion token that does not wait. It returns a PendingIo, and the process gets an IoDone when the operation
// ends.
inline constexpr UseMailbox use_mailbox;

// An operation in progress. Declare it after the stream and the buffers. Once get() or cancel() has returned, or it has
// been destroyed, its IoDone is not received. Only the process that started it can stop it, so in another those two
// throw std::logic_error, and destroying it while it is pending ends the program.
template <class R>
class [[nodiscard]] PendingIo {
 public:
  PendingIo() noexcept = default;
  explicit PendingIo(std::unique_ptr<detail::IoOutcome<R>> outcome) noexcept : outcome_(std::move(outcome)) {}

  // False once get() has been called.
  explicit operator bool() const noexcept { return outcome_ != nullptr; }
  // That of its IoDone, or a default Ref once get() has been called.
  Ref ref() const noexcept { return outcome_ ? outcome_->ref() : Ref{}; }

  // Waits if it has to, and returns or throws as use_process does.
  R get(detail::CallSite site = {}) {
    held()->await(UseProcess::never, site);
    return std::exchange(outcome_, nullptr)->take(true);
  }
  // Cancels the operation and waits for it, uninterruptibly, as the destructor does. get() then has the result if it
  // was too late to cancel, and otherwise throws asio::error::operation_aborted.
  void cancel(detail::CallSite site = {}) { held()->withdraw(site); }

 private:
  detail::IoOutcome<R>* held() const {
    if (!outcome_) detail::throw_spent("this PendingIo has no operation");
    return outcome_.get();
  }

  std::unique_ptr<detail::IoOutcome<R>> outcome_;
};

}  // namespace errand

template <class Void, class... Parameters>
class boost::asio::async_result<errand::UseProcess, Void(Parameters...)> {
 public:
  using return_type = typename errand::detail::IoResult<Parameters...>::type;

  template <class Initiation, class... Arguments>
  static return_type initiate(Initiation&& initiation, errand::UseProcess token, Arguments&&... arguments) {
    errand::detail::IoOutcome<return_type> outcome{errand::detail::IoOperation::Delivery::wait};
    errand::detail::IoHandler<Parameters...>::start(outcome, std::forward<Initiation>(initiation),
                                                    std::forward<Arguments>(arguments)...);
    return outcome.take(outcome.await(token.limit, token.site));
  }
};

template <class Void, class... Parameters>
class boost::asio::async_result<errand::UseMailbox, Void(Parameters...)> {
 public:
  using return_type = errand::PendingIo<typename errand::detail::IoResult<Parameters...>::type>;

  template <class Initiation, class... Arguments>
  static return_type initiate(Initiation&& initiation, errand::UseMailbox /*token*/, Arguments&&... arguments) {
    using Handler = errand::detail::IoHandler<Parameters...>;
    auto outcome = std::make_unique<typename Handler::Outcome>(errand::detail::IoOperation::Delivery::mailbox);
    Handler::start(*outcome, std::forward<Initiation>(initiation), std::forward<Arguments>(arguments)...);
    return return_type{std::move(outcome)};
  }
};
