#include "process/limits.hpp"

#include <errand/detail/exchange.hpp>

#include "support/memory_reserve.hpp"

namespace errand::detail {
namespace {

bool is_exempt(Envelope& envelope) noexcept {
  if (envelope.urgent || envelope.type->essential) return true;
  const Ticket* const ticket = Ticket::from(envelope);
  return ticket != nullptr ? ticket->counted() || !ticket->live() : envelope.counted;
}

Instant expiry_of(Envelope& envelope) noexcept {
  if (const Ticket* ticket = Ticket::from(envelope)) return ticket->expiry();
  const Exchange* const exchange = envelope.role == Role::request ? envelope.type->exchange(envelope) : nullptr;
  return exchange != nullptr && !exchange->taken() ? exchange->deadline() : never;
}

// The victim's room passes straight to the caller.
bool take_back_one(TicketHeap& heap, Instant limit, DropCause cause, Pid target, Aftermath& aftermath) {
  while (const TicketRef ticket = heap.pop(limit)) {
    Ticket::Remains remains =
        ticket->revoke(cause == DropCause::full ? Ticket::Fate::evicted : Ticket::Fate::expired, true);
    aftermath.drop(target, *ticket, std::move(remains.letter), cause);
    if (remains.room) return true;
  }
  return false;
}

// A message that there is no memory to list is queued all the same. Senders just cannot take it back.
void list(TicketHeap& heap, Instant time, TicketRef ticket) noexcept {
  if_memory_allows([&] { heap.push(time, std::move(ticket)); });
}

}  // namespace

std::shared_ptr<Limits> Limits::of(const SpawnOptions& options) {
  return options.capacity != SpawnOptions::unbounded || options.quota ? std::make_shared<Limits>(options) : nullptr;
}

Limits::Limits(const SpawnOptions& options)
    : quota_(options.quota ? options.quota->room() : nullptr),
      overflow_(options.overflow),
      capacity_(options.capacity) {}

bool Limits::admit(Pid target, EnvelopePtr& envelope, Aftermath& aftermath, std::size_t& evicted) {
  if (is_exempt(*envelope)) return true;
  if (aftermath.prepaid.limits == this && aftermath.prepaid.letter == envelope.get()) {
    aftermath.prepaid = {};
  } else if (take_room(target, aftermath, evicted) != nullptr) {
    if (take_back_one(by_age_, never, DropCause::full, target, aftermath)) {
      ++evicted;
    } else if (overflow_ != Overflow::drop_oldest || take_room(target, aftermath, evicted) != nullptr) {
      return false;  // With nothing to evict, the receiver may just have emptied the mailbox: hence the second try.
    }
  }
  enrol(envelope);
  return true;
}

Room* Limits::take_room(Pid target, Aftermath& aftermath, std::size_t& evicted) {
  Room* const full = take_free_room();
  if (full == nullptr) return nullptr;
  if (!reached(next_expiry()) || !take_back_one(by_expiry_, clock_now(), DropCause::expired, target, aftermath))
    return full;
  ++evicted;
  return nullptr;
}

bool Limits::is_filled_by(std::size_t queued) const noexcept {
  const auto fills = [&](const Room& room) { return queued >= room.places() && capacity_.used() >= room.places(); };
  return fills(capacity_) || (quota_ && fills(*quota_));
}

void Limits::enrol(EnvelopePtr& envelope) {
  const Instant expiry = expiry_of(*envelope);
  const bool expires = expiry != never;
  const bool ages = overflow_ == Overflow::drop_oldest;
  const unsigned listings = (expires ? 1 : 0) + (ages ? 1 : 0);
  if (Ticket* ticket = Ticket::from(*envelope)) {
    ticket->mark_counted(listings);
  } else if (listings != 0) {
    envelope = EnvelopePtr{insist([&] { return Ticket::make_counted(envelope, listings); }).release()};
  } else {
    envelope->counted = true;
  }
  if (expires) list(by_expiry_, expiry, TicketRef{Ticket::from(*envelope)});
  if (ages) list(by_age_, Instant{++admitted_}, TicketRef{Ticket::from(*envelope)});
}

}  // namespace errand::detail
