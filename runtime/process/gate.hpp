#pragma once

// The way into a mailbox that has limits or messages in time. Other mailboxes have no gate, and pay nothing for this.
//
// The agenda holds delayed messages until they are due, and expiring ones until they expire. The receiver's waits last
// no longer than its earliest time, and each of them brings it up to date. So does each sender before it queues its own
// message, which puts a delayed message in order even if the receiver is busy.

#include <memory>

#include "mailbox/envelope_queue.hpp"
#include "mailbox/litter.hpp"
#include "mailbox/ticket_heap.hpp"
#include "process/aftermath.hpp"
#include "process/limits.hpp"

namespace errand::detail {

class Locked;

// Under its process's lock. `limits` and `forwards` never change, and the receiver reads `next_time` as a hint.
struct Gate : Pooled {
  // Whether the envelope may be queued with no more ado. If so, it has been counted.
  bool lets_through(Envelope& envelope) const noexcept {
    return !reached(agenda.earliest()) && (!limits || limits->admit_at_once(envelope));
  }

  std::shared_ptr<Limits> limits;
  bool forwards = false;  // Its delayed messages are for others.
  Atomic<Instant> next_time{never};
  TicketHeap agenda;
  std::uint32_t next_serial = 0;
  std::size_t timers = 0;   // The live delayed messages in the agenda.
  std::uint32_t swept = 0;  // Out of the inbox, in all.
  Litter inbox_litter;
  std::size_t litter_for_owner = 0;
};

// All of these need an open process.

// Readies the envelope to be queued, which may wrap it. If it finds no room or has expired, drops it and returns false.
bool pass_gate(Locked& process, EnvelopePtr& envelope, Aftermath& aftermath);
void hold_until(Locked& process, Instant due, TicketRef ticket);
void catch_up_agenda(Locked& process, Aftermath& aftermath);
// For a ticket that the process holds, and that the caller has a reference to.
Ticket::Remains cancel_at_gate(Locked& process, Ticket& ticket, Aftermath& aftermath);
// For such a ticket that is no longer live, and is queued.
void release_cancelled(Locked& process, Ticket& ticket, Aftermath& aftermath);
// For a full mailbox. A receiver that waits for something else than what fills it is woken, to say so.
void wake_if_clogged(Locked& process) noexcept;
// For shells that the caller has left in the mailbox.
void note_litter(Locked& process, std::size_t pieces) noexcept;

// Tells `litter` how many envelopes are left, and returns how many it swept.
std::uint32_t sweep_spent_tickets(EnvelopeQueue& queue, Litter& litter) noexcept;

}  // namespace errand::detail
