#pragma once

#include <errand/detail/envelope.hpp>
#include <errand/pid.hpp>

#include "process/aftermath.hpp"
#include "process/locked.hpp"

namespace errand::detail {

// Both need an open process. deliver() goes through its gate, if it has or needs one, and is false if that dropped the
// message. queue() is the last step.
bool deliver(Locked& process, EnvelopePtr envelope, Aftermath& aftermath);
void queue(Locked& process, EnvelopePtr envelope);

bool post(Pid to, EnvelopePtr envelope, Aftermath& aftermath);

// For the runtime's own replies and notices, which are no dead letters if nobody is left to want them.
void post_or_discard(Pid to, EnvelopePtr envelope) noexcept;

}  // namespace errand::detail
