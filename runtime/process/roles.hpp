#pragma once

// The checks that any envelope but a plain one goes through on its way out of the mailbox.

#include <errand/detail/selection.hpp>
#include <errand/drop_cause.hpp>

#include "process/process.hpp"

namespace errand::detail {

// Runs a guard on the letter. Also true for a stale one, so that it leaves the mailbox.
bool inspect(Process& self, Envelope& envelope, const Alternative& alternative, void* clauses);

// These take an envelope that has left the mailbox.

// The letter for a handler. Null if it has become stale, in which case it has been disposed of.
Envelope* hand_out(Process& self, Envelope* envelope) noexcept;
// The same, telling a simulation or a trace.
Envelope* hand_out_on_record(Process& self, Envelope* envelope) noexcept;
// For a process that is ending.
void discard(Process& self, EnvelopePtr envelope) noexcept;
// For a server with no clause for it.
void drop_unhandled(Process& self, EnvelopePtr envelope, const char* why = "has no clause for") noexcept;

// Counts stale messages that are left in the mailbox, and now and then sweeps them out. A process that never receives
// their type would otherwise keep them all.
void note_stale(Process& self, std::size_t count);

}  // namespace errand::detail
