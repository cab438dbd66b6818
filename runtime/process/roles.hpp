#pragma once

// The checks that a message with a role other than `plain` goes through on its way out of the mailbox.

#include "process/process.hpp"

namespace errand::detail {

// Whether the message must never be handed out.
bool is_stale(Process& self, Envelope& envelope) noexcept;
// Commits to handing the message out. False if it has become stale.
bool claim(Process& self, Envelope& envelope) noexcept;
// Disposes of a message that has left the mailbox because it is stale, or because the process is ending.
void discard(Process& self, EnvelopePtr envelope) noexcept;
// Disposes of a message whose type no clause of a server names.
void drop_unhandled(Process& self, EnvelopePtr envelope) noexcept;

// Makes an Answer of each send_request() whose time is up. Returns when the next one's will be.
Instant time_out_answers(Extras& extras) noexcept;

}  // namespace errand::detail
