#pragma once

#include <chrono>
#include <cstdint>
#include <errand/call_error.hpp>
#include <errand/detail/atomic.hpp>
#include <errand/detail/call_site.hpp>
#include <errand/detail/envelope.hpp>
#include <errand/detail/timer.hpp>
#include <errand/name.hpp>
#include <errand/pid.hpp>
#include <errand/reason.hpp>
#include <errand/time.hpp>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace errand::detail {

// What the two sides of a call share. The caller's side is a Pending; the holder's side is the Call.
//
// `state_` holds an outcome (open, replied, or a CallError::Kind), whether the request was taken, and which sides have
// let go; the second to let go frees the exchange. Taking and settling succeed only while the outcome is open, so a
// request that timed out untaken is never taken. Only the holder writes the reply or the reason, before it settles,
// and the caller reads them only if that settling won. Every change to `state_` both releases and acquires.
class Exchange : public Pooled {
 public:
  Exchange(const MessageType& call_type, TimeLimit limit) noexcept;
  virtual ~Exchange() = default;

  std::chrono::steady_clock::time_point deadline() const noexcept { return deadline_; }
  Pid caller() const noexcept { return caller_; }
  const MessageType& call_type() const noexcept { return *call_type_; }

  // For either side. False once there is an outcome, which it makes `timeout` if the deadline has come.
  bool still_open() noexcept;

  // For the caller.
  void await(CallSite site);
  void throw_if_failed() const;
  void release_caller() noexcept;
  // Delays `answer` to the caller until the deadline. An earlier outcome brings it forward.
  void answer_with(EnvelopePtr answer);

  // For the holder.
  bool take() noexcept;
  bool taken() const noexcept;
  void settle_replied() noexcept;
  void fail(CallError::Kind kind, Reason reason) noexcept;
  // If still open, the call fails at the holder's next wait, or when the holder ends.
  void release_holder() noexcept;
  // Fails the calls that the holder released unanswered, starting from `first`.
  static void fail_unanswered(Exchange* first, CallError::Kind kind, const Reason& reason) noexcept;

 private:
  bool settled() const noexcept;
  void settle(std::uint32_t outcome) noexcept;
  void let_go(std::uint32_t side) noexcept;

  Atomic<std::uint32_t> state_{0};
  Pid caller_;
  Atomic<Pid> waiter_;  // Default for an ordinary thread.
  std::chrono::steady_clock::time_point deadline_;
  const MessageType* call_type_;
  TicketRef answer_;
  Exchange* next_unanswered_ = nullptr;
  Reason reason_;
};

struct NoValue {};

template <class R>
struct ReplySlot : Exchange {
  using Exchange::Exchange;
  std::optional<std::conditional_t<std::is_void_v<R>, NoValue, R>> reply;
};

template <class T>
struct RequestSlot final : ReplySlot<typename T::reply_type> {
  template <class From>
  RequestSlot(const MessageType& call_type, TimeLimit limit, From&& from)
      : ReplySlot<typename T::reply_type>(call_type, limit), request(std::forward<From>(from)) {}

  std::optional<T> request;
};

struct ReleaseCaller {
  void operator()(Exchange* exchange) const noexcept { exchange->release_caller(); }
};

struct ReleaseHolder {
  template <class T>
  void operator()(RequestSlot<T>* slot) const noexcept {
    slot->request.reset();
    slot->release_holder();
  }
};

// Throws what a wait would, before a request is sent that could not be waited for.
void check_may_wait(const char* call);
// Takes over the envelope. Refuses a request that its own receiver would wait for.
void post_awaited_request(Pid to, Envelope* request) noexcept;
void post_awaited_request(const Name& to, Envelope* request);
[[noreturn]] void throw_spent(const char* what);

}  // namespace errand::detail
