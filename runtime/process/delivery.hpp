#pragma once

#include <errand/detail/envelope.hpp>
#include <errand/pid.hpp>

#include "process/aftermath.hpp"
#include "process/locked.hpp"
#include "support/memory_reserve.hpp"

namespace errand::detail {

// These need an open process.

// Goes through its gate and dispatches. False if the gate dropped the message.
bool deliver(Locked& process, EnvelopePtr envelope, Aftermath& aftermath);
// The same for a message that someone else sent earlier, and that is queued at once.
void hand_over(Locked& process, EnvelopePtr envelope, Aftermath& aftermath);
// Queues the caller's own message: at once, or under simulation when the seed says.
void dispatch(Locked& process, EnvelopePtr envelope) noexcept;
void queue(Locked& process, EnvelopePtr envelope) noexcept;

bool post(Pid to, EnvelopePtr envelope, Aftermath& aftermath);

// For the runtime's own replies and notices, which are no dead letters if nobody is left to want them.
void post_or_discard(Pid to, EnvelopePtr envelope) noexcept;

// For a message of the runtime's that a process depends on.
template <class T>
EnvelopePtr make_notice(const T& notice) noexcept {
  return insist([&] { return make_letter<T>(notice); });
}

}  // namespace errand::detail
