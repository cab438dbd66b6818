#pragma once

#include <errand/detail/envelope.hpp>
#include <errand/pid.hpp>

#include "process/locked.hpp"

namespace errand::detail {

// Takes over the envelope, unless it throws. The process must be open.
void deliver(Locked& process, EnvelopePtr& envelope);

// Drops a message that has nowhere to go, and returns false. No lock may be held.
bool refuse(Pid to, EnvelopePtr envelope) noexcept;

// For the runtime's own replies and notices, which are no dead letters if nobody is left to want them.
void post_or_discard(Pid to, EnvelopePtr envelope) noexcept;

}  // namespace errand::detail
