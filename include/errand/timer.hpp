#pragma once

// Messages in time. There is no timer thread: a delayed message goes to its receiver at once, stays invisible until it
// is due, and shortens the receiver's waits. Nothing here waits, and all of it works from any thread.

#include <concepts>
#include <errand/detail/timer.hpp>
#include <errand/send.hpp>
#include <errand/time.hpp>
#include <utility>

namespace errand {

// A handle on a delayed or periodic message. Copies are the same timer, and dropping them all does not cancel it.
class Timer {
 public:
  Timer() noexcept = default;
  explicit Timer(detail::TicketRef ticket) noexcept : ticket_(std::move(ticket)) {}

  // Final: nothing more is received, even if it was already queued. True if that prevented a delivery.
  bool cancel() const noexcept { return detail::cancel_timer(ticket_); }

 private:
  detail::TicketRef ticket_;
};

// The message is ordered, limited and, for a Name, resolved when it is due. A timer to a Pid ends with its target.
template <concepts::Message T, concepts::RecipientOf<T> To>
Timer send_after(const To& to, TimeLimit time, T&& message) {
  return Timer{detail::post_after(to, time, detail::EnvelopePtr{detail::seal(std::forward<T>(message))})};
}

// Sends a copy at each multiple of the period. At most one is queued at a time: the ticks that pass meanwhile are
// skipped. Throws std::invalid_argument unless the period is positive.
template <concepts::Message T, concepts::RecipientOf<T> To>
  requires std::copy_constructible<detail::SentAs<T>>
Timer send_every(const To& to, TimeLimit period, T&& message) {
  return Timer{detail::post_every(to, period, [original = detail::SentAs<T>(std::forward<T>(message))] {
    return detail::make_letter<detail::SentAs<T>>(original);
  })};
}

// Like send(), but the message is never received once the time is reached. It is then dropped as `expired`, by the
// receiver's current or next wait, or by a sender that finds no room.
template <concepts::Message T, concepts::RecipientOf<T> To>
bool send_expiring(const To& to, TimeLimit time, T&& message) {
  return detail::post_expiring(to, time, detail::EnvelopePtr{detail::seal(std::forward<T>(message))});
}

}  // namespace errand
