#pragma once

#include <errand/detail/envelope.hpp>
#include <errand/pid.hpp>

namespace errand::detail {

// For the runtime's own replies and notices, which are no dead letters if nobody is left to want them.
void post_or_discard(Pid to, EnvelopePtr envelope) noexcept;

}  // namespace errand::detail
