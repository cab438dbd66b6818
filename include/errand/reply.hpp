#pragma once

#include <chrono>
#include <concepts>
#include <errand/call_error.hpp>
#include <errand/detail/exchange.hpp>
#include <errand/message.hpp>
#include <memory>
#include <type_traits>
#include <utility>

namespace errand {

template <concepts::Request T>
using ReplyTo = typename std::remove_cvref_t<T>::reply_type;

// A request as its server receives it. It may be kept, or sent to another process, and answered later. One process or
// thread at a time may use it. The first answer counts, and a late one goes nowhere. Destroyed unanswered, it fails the
// call: with `no_reply` at its holder's next wait, or with `down` if the holder ends first.
template <class T>
class Call {
 public:
  explicit Call(detail::RequestSlot<T>* slot) noexcept : slot_(slot) {}

  T& operator*() { return *slot().request; }
  const T& operator*() const { return *slot().request; }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

  template <class Request = T, std::convertible_to<ReplyTo<Request>> Value = ReplyTo<Request>>
  void reply(Value&& value) const {
    answer(std::forward<Value>(value));
  }
  void reply() const
    requires std::is_void_v<ReplyTo<T>>
  {
    answer();
  }
  void reply() const = delete;  // This request's reply_type is not void, so give a value.
  // The caller gets a CallError of the kind `refused`.
  void fail(Reason reason) const { slot().fail(CallError::refused, std::move(reason)); }

  // When the caller gives up. A request that has not been taken by then is never handed out.
  std::chrono::steady_clock::time_point deadline() const { return slot().deadline(); }
  // A default Pid for an ordinary thread.
  Pid caller() const { return slot().caller(); }

 private:
  friend detail::MessageTraits<Call>;

  detail::RequestSlot<T>& slot() const {
    if (!slot_) detail::throw_spent("this Call has been moved away");
    return *slot_;
  }

  template <class... Value>
  void answer(Value&&... value) const {
    if (!slot().still_open()) return;
    slot_->reply.emplace(std::forward<Value>(value)...);
    slot_->settle_replied();
  }

  std::unique_ptr<detail::RequestSlot<T>, detail::ReleaseHolder> slot_;
};

template <class T>
struct Answer;

// A reply that may not have come yet. Dropping it does not withdraw the request.
template <class R>
class [[nodiscard]] Pending {
 public:
  explicit Pending(detail::ReplySlot<R>* slot) noexcept : slot_(slot) {}

  // Waits until the request's deadline, and moves the reply out or throws CallError. A reply is taken once.
  R get(detail::CallSite site = {}) {
    slot().await(site);
    return take();
  }

 private:
  template <class T>
  friend struct Answer;
  template <class T>
  friend struct detail::MessageTraits;

  detail::ReplySlot<R>& slot() const {
    if (!slot_) detail::throw_spent("this reply has already been taken");
    return *slot_;
  }

  R take() {
    slot().throw_if_failed();
    const auto spent = std::move(slot_);
    if constexpr (!std::is_void_v<R>) return std::move(*spent->reply);
  }

  std::unique_ptr<detail::ReplySlot<R>, detail::ReleaseCaller> slot_;
};

// The outcome of send_request(), as a message. Exactly one comes, by the request's deadline.
template <class T>
struct Answer {
  static constexpr bool essential = true;

  Ref ref;
  Pending<ReplyTo<T>> outcome;

  // The reply, or a CallError; neither waits. The const form copies the reply. The other moves it out, so unless it
  // is trivially copyable it can be taken only once.
  ReplyTo<T> get() const {
    outcome.slot().throw_if_failed();
    if constexpr (!std::is_void_v<ReplyTo<T>>) return *outcome.slot_->reply;
  }
  ReplyTo<T> get() {
    if constexpr (std::is_void_v<ReplyTo<T>> || std::is_trivially_copy_constructible_v<ReplyTo<T>>) {
      return std::as_const(*this).get();
    } else {
      return outcome.take();
    }
  }
};

template <class T>
struct detail::MessageTraits<Call<T>> {
  using Subject = T;
  static constexpr Role role = Role::request;
  static T* subject(Call<T>& call) noexcept { return call.slot_ ? &*call : nullptr; }
  static Exchange* exchange(Call<T>& call) noexcept { return call.slot_.get(); }
};

template <class T>
struct detail::MessageTraits<Answer<T>> {
  using Subject = Answer<T>;
  static constexpr Role role = Role::answer;
  static Exchange* exchange(Answer<T>& answer) noexcept { return answer.outcome.slot_.get(); }
};

}  // namespace errand
