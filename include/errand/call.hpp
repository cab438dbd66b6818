#pragma once

#include <chrono>
#include <errand/call_error.hpp>
#include <errand/detail/requests.hpp>
#include <errand/reply.hpp>
#include <errand/send.hpp>
#include <errand/time.hpp>
#include <type_traits>
#include <utility>

namespace errand {

inline constexpr std::chrono::seconds default_call_timeout{5};

// Sends a request now, to be waited for later. It does not wait, and works from any thread.
template <concepts::Request T, concepts::RecipientOf<T> To>
Pending<ReplyTo<T>> request(const To& to, T&& message, TimeLimit limit = default_call_timeout) {
  auto [pending, envelope, exchange] = detail::open_exchange(std::forward<T>(message), limit);
  detail::post_awaited_request(to, envelope.release());
  return std::move(pending);
}

// Sends a request and waits for the reply, or throws CallError. It works from any thread. The reply bypasses the
// mailbox, and whatever the server sent before replying is queued by the time it returns.
template <concepts::Request T, concepts::RecipientOf<T> To>
ReplyTo<T> call(const To& to, T&& message, TimeLimit limit = default_call_timeout, detail::CallSite site = {}) {
  detail::check_may_wait("call");
  return errand::request(to, std::forward<T>(message), limit).get(site);
}

// Sends a request whose outcome comes to the calling process as an Answer<T> with the Ref that this returns.
template <concepts::Request T, concepts::RecipientOf<T> To>
Ref send_request(const To& to, T&& message, TimeLimit limit = default_call_timeout) {
  using Outcome = Answer<std::remove_cvref_t<T>>;
  auto [pending, envelope, exchange] = detail::open_exchange(std::forward<T>(message), limit);
  const Ref ref = make_ref();
  exchange->answer_with(detail::make_letter<Outcome>(Outcome{ref, std::move(pending)}));
  detail::post(to, envelope.release());
  return ref;
}

}  // namespace errand
