#pragma once

#include <errand/call_error.hpp>
#include <errand/detail/envelope.hpp>
#include <errand/runtime.hpp>

namespace errand::detail {

// Reports and destroys a message that will never be received. That runs the user's code, so no lock may be held. If
// that code causes another drop, it is queued and done afterwards.
void drop(Pid target, EnvelopePtr envelope, DropCause cause) noexcept;

void fail_if_request(Envelope& envelope, CallError::Kind kind, const Reason& reason) noexcept;

}  // namespace errand::detail
