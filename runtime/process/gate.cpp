#include "process/gate.hpp"

#include "process/delivery.hpp"
#include "process/locked.hpp"
#include "process/signals.hpp"
#include "support/immortal.hpp"

namespace errand::detail {
namespace {

void publish_next_time(Process& process) noexcept {
  const Instant next = process.gate->agenda.earliest();
  process.gate->next_time.store(next, relaxed);
  next == never ? process.clear_alert(Process::has_agenda) : process.raise_alert(Process::has_agenda);
}

void turn_away(Locked& process, EnvelopePtr envelope, Aftermath& aftermath) {
  aftermath.drop(process->id, std::move(envelope), DropCause::full);
  if (process->gate->limits->overflow() == Overflow::exit) {
    static const Reason& overflowed = immortal([] { return Reason::error("its mailbox is full"); });
    doom(process, overflowed);
  } else {
    wake_if_clogged(process);
  }
}

// A cancel that came while the ticket was between holders could not give its room back. Marking it orders the two:
// either this sees that cancel, or the cancel sees the new holder.
void adopt(Locked& process, Ticket& ticket, Aftermath& aftermath) {
  ticket.holder.store(process->id, relaxed);
  if (!ticket.mark_queued()) {
    release_cancelled(process, ticket, aftermath);
  } else if (ticket.expiry() != never) {
    // Left out of the agenda, it is still dropped when a receive meets it.
    if_memory_allows([&] { hold_until(process, ticket.expiry(), ticket.share()); });
  }
}

bool admit(Locked& process, EnvelopePtr& envelope, Aftermath& aftermath) {
  Ticket* const ticket = Ticket::from(*envelope);
  if (Limits* limits = process->gate->limits.get()) {
    std::size_t evicted = 0;
    if (!limits->admit(process->id, envelope, aftermath, evicted)) {
      if (ticket != nullptr) ticket->holder.store({}, relaxed);
      turn_away(process, std::move(envelope), aftermath);
      return false;
    }
    if (evicted != 0) note_litter(process, evicted);
  }
  if (ticket != nullptr) adopt(process, *ticket, aftermath);
  return true;
}

void expire(Locked& process, Ticket& ticket, Aftermath& aftermath) {
  Ticket::Remains remains = ticket.revoke(Ticket::Fate::expired, true);
  aftermath.drop(process->id, ticket, std::move(remains.letter), DropCause::expired);
  if (remains.room) aftermath.give_back_room(process->gate->limits);
  note_litter(process, 1);
}

}  // namespace

bool pass_gate(Locked& process, EnvelopePtr& envelope, Aftermath& aftermath) {
  if (!process->gate && envelope->role != Role::ticket) return true;
  insist([&] { process->ensure_gate(); });
  catch_up_agenda(process, aftermath);
  // One that has been inherited still has its room, and is left for the agenda.
  if (const Ticket* ticket = Ticket::from(*envelope);
      ticket != nullptr && !ticket->counted() && reached(ticket->expiry())) {
    aftermath.drop(process->id, std::move(envelope), DropCause::expired);
    return false;
  }
  return admit(process, envelope, aftermath);
}

void hold_until(Locked& process, Instant due, TicketRef ticket) {
  Gate& gate = process->ensure_gate();
  ticket->holder.store(process->id, relaxed);
  if (!ticket->counted()) ticket->serial = gate.next_serial++;  // Otherwise it is in a heap already.
  const bool is_timer = ticket->expiry() == never;
  gate.agenda.push(due, std::move(ticket));
  if (is_timer) ++gate.timers;
  publish_next_time(*process);
  if (due < process->alarm.armed_for) process.wake();  // To park again, for less long.
}

void catch_up_agenda(Locked& process, Aftermath& aftermath) {
  Gate& gate = *process->gate;
  if (!reached(gate.agenda.earliest())) return;
  const Instant now = clock_now();
  for (TicketRef ticket = gate.agenda.pop(now); ticket; ticket = gate.agenda.pop(now)) {
    if (ticket->expiry() != never) {
      expire(process, *ticket, aftermath);
      continue;
    }
    --gate.timers;
    if (gate.forwards) {
      ticket->holder.store({}, relaxed);
      aftermath.forward(std::move(ticket));
    } else if (EnvelopePtr due{ticket.release()}; admit(process, due, aftermath)) {
      queue(process, std::move(due));
    }
  }
  publish_next_time(*process);
}

void release_cancelled(Locked& process, Ticket& ticket, Aftermath& aftermath) {
  if (process->gate->limits && ticket.take_room()) aftermath.give_back_room(process->gate->limits);
  note_litter(process, 1);
}

Ticket::Remains cancel_at_gate(Locked& process, Ticket& ticket, Aftermath& aftermath) {
  Gate& gate = *process->gate;
  if (ticket.queued()) {
    Ticket::Remains remains = ticket.revoke(Ticket::Fate::cancelled, false);
    release_cancelled(process, ticket, aftermath);
    return remains;
  }
  TicketRef removed = gate.agenda.remove_if_last(ticket);
  const bool left_in_agenda = !removed;
  Ticket::Remains remains = ticket.revoke(Ticket::Fate::cancelled, false, std::move(removed));
  if (remains.fate == Ticket::Fate::live) --gate.timers;
  if (left_in_agenda) gate.agenda.note_cancelled();
  publish_next_time(*process);
  return remains;
}

void wake_if_clogged(Locked& process) noexcept {
  if (process->wake_on != 0 && !process->inbox.empty()) process.wake();
}

// Senders sweep the inbox, since the receiver may be stalled. The rest of the mailbox is the receiver's to sweep.
void note_litter(Locked& process, std::size_t pieces) noexcept {
  Gate& gate = *process->gate;
  if (!gate.inbox_litter.add(pieces)) return;
  gate.litter_for_owner += gate.inbox_litter.pieces();
  process->raise_alert(Process::litter);
  gate.swept += sweep_spent_tickets(process->inbox, gate.inbox_litter);
}

std::uint32_t sweep_spent_tickets(EnvelopeQueue& queue, Litter& litter) noexcept {
  EnvelopeQueue shells;
  litter.swept(queue.move_if(shells, [](Envelope& envelope) {
    const Ticket* const ticket = Ticket::from(envelope);
    return ticket != nullptr && ticket->spent();
  }));
  std::uint32_t swept = 0;
  for (; Envelope* shell = shells.pop(); ++swept) release_ticket(*shell);
  return swept;
}

}  // namespace errand::detail
