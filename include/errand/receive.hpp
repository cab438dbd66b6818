#pragma once

#include <chrono>
#include <errand/detail/located_receive.hpp>
#include <errand/detail/mistakes.hpp>
#include <errand/message.hpp>
#include <errand/patterns.hpp>
#include <errand/time.hpp>
#include <optional>
#include <utility>

namespace errand {

// Waits for the oldest message that any clause matches, trying the clauses in order, and returns what the handler
// returns. The other messages stay in order. A clause is one of:
//
//   [](T message) {...}             exactly the type T, also as const T& or T&&
//   [](AnyMessage message) {...}    any message
//   when(pattern, handler), after(time, handler), deadline(point, handler)
//
// The message leaves the mailbox before its handler runs, so a handler may receive too.
//
// Up to 24 clauses, overloads that also note the caller's line stand in for this and receive_as().
template <int&... NoExplicitArguments, class... Clauses>
  requires detail::HasNoOverload<Clauses...>
decltype(auto) receive(Clauses&&... clauses) {
  return detail::receive_at(detail::CallSite::unknown(), clauses...);
}

// The same for handlers whose results differ: each is converted to R. One that returns void must quit or throw.
template <class R, class... Clauses>
  requires detail::HasNoOverload<Clauses...>
R receive_as(Clauses&&... clauses) {
  return detail::run_receive<R>(detail::CallSite::unknown(), clauses...);
}

// Matches the messages of the handler's type that fit the pattern; see patterns.hpp. A guard must not wait. If it
// throws, the mailbox stays as it was.
template <class Pattern, class Handler>
detail::When<Pattern, Handler> when(Pattern pattern, Handler handler) {
  return {{}, std::move(pattern), std::move(handler)};
}

// Runs if nothing has matched in time. A queued match wins, and messages that do not match never postpone it.
template <class Handler>
detail::After<Handler> after(TimeLimit limit, Handler handler) {
  return {{}, limit, std::move(handler)};
}

// Like after(), but once the point is reached it wins over queued matches, so a busy loop ends on time.
template <class Duration, class Handler>
detail::Deadline<Handler> deadline(std::chrono::time_point<std::chrono::steady_clock, Duration> point,
                                   Handler handler) {
  return {{}, TimeLimit{point}.deadline(), std::move(handler)};
}

// Waits for the next T.
template <class T>
T receive(detail::CallSite site = {}) {
  return receive_as<T>([](T&& message) -> T { return std::move(message); }, site);
}

// The next T, or nothing if none comes in time.
template <class T>
std::optional<T> receive(TimeLimit limit, detail::CallSite site = {}) {
  return receive_as<std::optional<T>>(
      [](T&& message) {
        return std::optional<T>{std::in_place, std::move(message)};
      },
      after(limit, [] { return std::optional<T>{}; }), site);
}

}  // namespace errand
