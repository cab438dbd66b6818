#include "mailbox/ticket.hpp"

#include <utility>

namespace errand::detail {

static_assert(sizeof(Ticket) == 48);

Ticket::Ticket(EnvelopePtr letter, Shape shape, std::uint32_t state) noexcept
    : Envelope(*letter->type, Role::ticket),
      state_(static_cast<std::uint32_t>(shape) << shape_shift | state),
      letter_(letter.release()) {}

TicketRef Ticket::make_timer(EnvelopePtr letter, std::shared_ptr<Courier> courier) {
  if (courier) return TicketRef{new RoutedTicket{std::move(letter), std::move(courier)}};
  return TicketRef{new Ticket{std::move(letter), Shape::plain, 2 * one_reference}};
}

TicketRef Ticket::make_counted(EnvelopePtr& letter, unsigned more_references) {
  const std::uint32_t state = (1 + more_references) * one_reference | counted_bit;
  return TicketRef{new Ticket{std::move(letter), Shape::plain, state}};
}

TicketRef Ticket::make_expiring(EnvelopePtr letter, Instant expiry) {
  return TicketRef{new ExpiringTicket{std::move(letter), expiry}};
}

bool Ticket::spent() const noexcept {
  const std::uint32_t state = state_.load(acquire);
  return fate_in(state) != Fate::live && (state & (inspected_bit | counted_bit)) == 0;
}

std::uint32_t Ticket::change_if_live(auto change) noexcept {
  std::uint32_t state = state_.load(acquire);
  while (fate_in(state) == Fate::live && !state_.compare_exchange(state, change(state), acq_rel)) {
  }
  return state;
}

Ticket::Remains Ticket::revoke(Fate fate, bool with_room, TicketRef spare) noexcept {
  const std::uint32_t dropped = spare ? one_reference : 0;
  const std::uint32_t taken_bits = with_room ? counted_bit : 0;
  const std::uint32_t before = change_if_live(
      [&](std::uint32_t state) { return ((state - dropped) & ~taken_bits) | static_cast<std::uint32_t>(fate); });
  if (fate_in(before) != Fate::live) return {nullptr, fate_in(before)};
  spare.release();
  return {EnvelopePtr{(before & inspected_bit) == 0 ? letter_ : nullptr}, Fate::live, (before & taken_bits) != 0};
}

Ticket::Remains Ticket::empty_out() noexcept {
  Remains remains = revoke(Fate::taken, true);
  if (remains.fate == Fate::live || spent()) return remains;
  const std::uint32_t before = state_.fetch_and(~(inspected_bit | counted_bit), acq_rel);
  return {EnvelopePtr{(before & inspected_bit) != 0 ? letter_ : nullptr}, remains.fate, (before & counted_bit) != 0};
}

Envelope* Ticket::begin_inspection() noexcept {
  const std::uint32_t before = change_if_live([](std::uint32_t state) { return state | inspected_bit; });
  return fate_in(before) == Fate::live ? letter_ : nullptr;
}

bool Ticket::end_inspection() noexcept {
  return fate_in(change_if_live([](std::uint32_t state) { return state & ~inspected_bit; })) == Fate::live;
}

void retain(Ticket& ticket) noexcept { ticket.state_.fetch_add(Ticket::one_reference, relaxed); }

void let_go_of(Ticket& ticket) noexcept {
  constexpr std::uint32_t two = 2 * Ticket::one_reference;
  if (ticket.state_.load(acquire) >= two && ticket.state_.fetch_sub(Ticket::one_reference, acq_rel) >= two) return;
  if (ticket.live()) DestroyEnvelope{}(ticket.letter_);  // Only if it was never posted.
  switch (ticket.shape()) {
    case Ticket::Shape::plain: delete &ticket; break;
    case Ticket::Shape::routed: delete static_cast<RoutedTicket*>(&ticket); break;
    case Ticket::Shape::expiring: delete static_cast<ExpiringTicket*>(&ticket); break;
  }
}

void release_ticket(Envelope& ticket) noexcept { let_go_of(static_cast<Ticket&>(ticket)); }

}  // namespace errand::detail
