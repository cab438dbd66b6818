#pragma once

#include <cstdint>
#include <errand/detail/timer.hpp>
#include <memory>
#include <utility>

#include "support/atomic.hpp"
#include "support/clock.hpp"

namespace errand::detail {

// Follows a timer's ticket, where there is more to it than one delivery to one process. It is called with no lock held.
class Courier {
 public:
  virtual ~Courier() = default;

  // Takes on a ticket that has come due, if its receiver was not known until now.
  virtual void forward(TicketRef ticket) noexcept = 0;
  // The ticket's letter has been taken or dropped.
  virtual void finished() noexcept {}
  // Given the timer's first ticket, returns its current one, if any, and ends whatever would follow.
  virtual TicketRef ticket_to_cancel(const TicketRef& first, bool& /*prevented_more*/) noexcept { return first; }
};

// An envelope around a letter that can be taken back wherever it has got to: by a cancel, by its expiry, or to make
// room. The ticket stays in its queue or heap as an empty shell until it is swept, so that costs no search.
//
// One word holds the reference count, three flags and the fate, which leaves `live` once. Whoever changes the fate owns
// the letter, unless a guard is reading it (`inspected`): it is then left for whoever takes the shell out of the
// mailbox. Whoever clears `counted` owns the letter's room in its mailbox's limits. Every change to the word releases
// and acquires, which orders all access to the letter.
class Ticket : public Envelope {
 public:
  enum class Fate : std::uint8_t { live, taken, cancelled, expired, evicted };

  // What a change of fate has put in the caller's hands.
  struct Remains {
    EnvelopePtr letter;
    Fate fate = Fate::live;  // As it was before.
    bool room = false;
  };

  // A timer has a second reference, for the caller to adopt as its handle.
  static TicketRef make_timer(EnvelopePtr letter, std::shared_ptr<Courier> courier);
  // If this throws, the caller keeps the letter.
  static TicketRef make_counted(EnvelopePtr& letter, unsigned more_references);
  static TicketRef make_expiring(EnvelopePtr letter, Instant expiry);

  // Null unless the envelope is a ticket.
  static Ticket* from(Envelope& envelope) noexcept {
    return envelope.role == Role::ticket ? static_cast<Ticket*>(&envelope) : nullptr;
  }
  TicketRef share() noexcept { return retain(*this), TicketRef{this}; }

  Instant expiry() const noexcept;
  // Null for most tickets. It lives as long as the ticket.
  Courier* courier() const noexcept;
  bool live() const noexcept { return fate_in(state_.load(acquire)) == Fate::live; }
  // A shell with nothing left to dispose of but itself.
  bool spent() const noexcept;
  bool queued() const noexcept { return (state_.load(acquire) & queued_bit) != 0; }
  bool counted() const noexcept { return (state_.load(acquire) & counted_bit) != 0; }

  // False if it is no longer live.
  bool mark_queued() noexcept { return fate_in(state_.fetch_or(queued_bit, acq_rel)) == Fate::live; }
  bool take_room() noexcept { return counted() && (state_.fetch_and(~counted_bit, acq_rel) & counted_bit) != 0; }
  void mark_counted(unsigned more_references) noexcept {
    state_.fetch_add(counted_bit + more_references * one_reference, acq_rel);
  }

  // Does nothing unless the ticket is live. A `spare` reference, not the caller's last, is dropped in the same step.
  Remains revoke(Fate fate, bool with_room, TicketRef spare = {}) noexcept;
  // For whoever has taken the shell out of its mailbox or agenda.
  Remains empty_out() noexcept;

  // For the receiver. The letter is null, and the end false, if the ticket is no longer live.
  Envelope* begin_inspection() noexcept;
  bool end_inspection() noexcept;

  // The process that has it, as a hint for a cancel: it is set and checked under that process's lock.
  Atomic<Pid> holder{};
  // Breaks ties in a TicketHeap. It is under the lock that guards the heaps that the ticket is in.
  std::uint32_t serial = 0;

 protected:
  enum class Shape : std::uint8_t { plain, routed, expiring };
  Ticket(EnvelopePtr letter, Shape shape, std::uint32_t state) noexcept;

  static constexpr std::uint32_t one_reference = 256;

 private:
  friend void retain(Ticket& ticket) noexcept;
  friend void let_go_of(Ticket& ticket) noexcept;

  static constexpr std::uint32_t fate_bits = 7;
  static constexpr std::uint32_t inspected_bit = 8;
  static constexpr std::uint32_t queued_bit = 16;
  static constexpr std::uint32_t counted_bit = 32;
  static constexpr int shape_shift = 6;

  static Fate fate_in(std::uint32_t state) noexcept { return static_cast<Fate>(state & fate_bits); }
  Shape shape() const noexcept { return static_cast<Shape>(state_.load(relaxed) % one_reference >> shape_shift); }
  // Applies `change` to the word if the ticket is live, and returns the word as it was.
  std::uint32_t change_if_live(auto change) noexcept;

  Atomic<std::uint32_t> state_;
  Envelope* letter_;
};

struct RoutedTicket final : Ticket {
  RoutedTicket(EnvelopePtr letter, std::shared_ptr<Courier> by) noexcept
      : Ticket(std::move(letter), Shape::routed, 2 * one_reference), route(std::move(by)) {}
  std::shared_ptr<Courier> route;
};

struct ExpiringTicket final : Ticket {
  ExpiringTicket(EnvelopePtr letter, Instant when) noexcept
      : Ticket(std::move(letter), Shape::expiring, one_reference), expires(when) {}
  Instant expires;
};

inline Instant Ticket::expiry() const noexcept {
  return shape() == Shape::expiring ? static_cast<const ExpiringTicket*>(this)->expires : never;
}

inline Courier* Ticket::courier() const noexcept {
  return shape() == Shape::routed ? static_cast<const RoutedTicket*>(this)->route.get() : nullptr;
}

}  // namespace errand::detail
