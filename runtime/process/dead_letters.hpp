#pragma once

// What becomes of a message that will never be received. It runs the user's code, so no lock may be held. If that code
// causes another drop, it is queued and done afterwards.

#include <errand/call_error.hpp>
#include <errand/detail/envelope.hpp>
#include <errand/drop_cause.hpp>
#include <errand/pid.hpp>

namespace errand::detail {

class Limits;

// Reports and destroys a letter. A request is left to fail when its Call is destroyed.
void drop(Pid target, EnvelopePtr letter, DropCause cause) noexcept;
// The same for a letter or a ticket, whose room it gives back to `limits`; and a request fails at once.
void refuse(Pid target, EnvelopePtr envelope, DropCause cause, Limits* limits = nullptr) noexcept;
// Destroys a letter that was called off, without a report.
void destroy_quietly(EnvelopePtr letter) noexcept;

// For an envelope that has left its queue: gives back its room and takes the letter out of its ticket, if it has one.
// Null if the letter had been taken back or has expired, in which case it has been disposed of.
EnvelopePtr unwrap(Pid target, EnvelopePtr envelope, Limits* limits) noexcept;

void fail_if_request(Envelope& letter, CallError::Kind kind, const Reason& reason) noexcept;

}  // namespace errand::detail
