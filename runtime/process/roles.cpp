#include "process/roles.hpp"

#include <errand/detail/exchange.hpp>
#include <errand/links.hpp>

#include "process/current.hpp"
#include "process/dead_letters.hpp"
#include "process/describe.hpp"
#include "process/gate.hpp"
#include "process/monitors.hpp"
#include "process/signals.hpp"
#include "process/simulator.hpp"
#include "process/system.hpp"

namespace errand::detail {
namespace {

// Whether a letter must never be handed out. Looking at an Answer whose time is up settles it.
bool is_stale(Process& self, Envelope& letter) noexcept {
  if (letter.role == Role::down) return is_stale_down(self, letter);
  if (letter.role != Role::request && letter.role != Role::answer) return false;
  Exchange* const exchange = letter.type->exchange(letter);  // Null if the user has sent one that was moved from.
  if (exchange == nullptr) return false;
  if (letter.role == Role::answer) return exchange->still_open(), false;
  return !exchange->taken() && !exchange->still_open();  // One that was taken and forwarded is still delivered.
}

// Commits to handing a letter out. False if it is stale.
[[gnu::always_inline]] inline bool claim(Process& self, Envelope& letter) noexcept {
  if (letter.role == Role::request) {
    Exchange* const exchange = letter.type->exchange(letter);
    return exchange == nullptr || exchange->take();
  }
  if (is_stale(self, letter)) return false;
  if (letter.role == Role::down) claim_down(self, letter);
  if (letter.role == Role::scope_exit) forget_queued_exit(self, contents<Exit>(letter).from);
  letter.role = Role::plain;  // It may be forwarded.
  return true;
}

void dispose_of_stale(Process& self, EnvelopePtr letter) noexcept {
  letter->role == Role::down ? destroy_quietly(std::move(letter))
                             : drop(self.id, std::move(letter), DropCause::expired);
}

// Null if the letter is gone.
EnvelopePtr free_of_limits(Process& self, EnvelopePtr envelope) noexcept {
  if (!envelope->counted && envelope->role != Role::ticket) return envelope;
  return unwrap(self.id, std::move(envelope), self.gate->limits.get());
}

// Null if the letter is gone or stale.
EnvelopePtr open_letter(Process& self, EnvelopePtr envelope) noexcept {
  envelope = free_of_limits(self, std::move(envelope));
  if (envelope && is_stale(self, *envelope)) dispose_of_stale(self, std::exchange(envelope, nullptr));
  return envelope;
}

// Keeps a ticket's letter in being while a guard reads it, even if the guard throws.
class Inspection {
 public:
  explicit Inspection(Envelope& envelope) noexcept
      : ticket_(Ticket::from(envelope)), letter_(ticket_ != nullptr ? ticket_->begin_inspection() : &envelope) {}
  ~Inspection() { still_live(); }

  Envelope* letter() const noexcept { return ticket_ != nullptr && reached(ticket_->expiry()) ? nullptr : letter_; }
  bool still_live() noexcept { return ticket_ == nullptr || std::exchange(ticket_, nullptr)->end_inspection(); }

 private:
  Ticket* ticket_;
  Envelope* letter_;
};

}  // namespace

bool inspect(Process& self, Envelope& envelope, const Alternative& alternative, void* clauses) {
  Inspection inspection{envelope};
  Envelope* const letter = inspection.letter();
  return letter == nullptr || is_stale(self, *letter) || alternative.guard(clauses, *letter) ||
         !inspection.still_live();
}

Envelope* hand_out(Process& self, Envelope* envelope) noexcept {
  envelope = free_of_limits(self, EnvelopePtr{envelope}).release();
  if (envelope == nullptr || claim(self, *envelope)) return envelope;
  dispose_of_stale(self, EnvelopePtr{envelope});
  return nullptr;
}

Envelope* hand_out_on_record(Process& self, Envelope* envelope) noexcept {
  Simulator* const simulator = Simulator::of_thread();
  const Pid sender = simulator != nullptr ? simulator->sender_of(*envelope) : Pid{};
  // Before a ticket is freed, and its address reused. One that turns out to be stale still ends its arrow.
  trace_item(TraceEvent::Kind::receives, self.id, *envelope->type, envelope);
  Envelope* const letter = hand_out(self, envelope);
  if (letter != nullptr && simulator != nullptr) simulator->note_received(*letter->type, sender);
  return letter;
}

void discard(Process& self, EnvelopePtr envelope) noexcept {
  EnvelopePtr letter = open_letter(self, std::move(envelope));
  if (!letter) return;
  // A reply that nobody waits for goes nowhere.
  letter->role == Role::answer ? destroy_quietly(std::move(letter)) : drop(self.id, std::move(letter), DropCause::dead);
}

void drop_unhandled(Process& self, EnvelopePtr envelope, const char* why) noexcept {
  EnvelopePtr letter = open_letter(self, std::move(envelope));
  if (!letter) return;
  if (letter->role != Role::request) claim(self, *letter);
  self.system->log.write_sparingly(
      LogLevel::warning, [&] { return describe(self) + ' ' + why + ' ' + letter->type->name + ", and dropped it"; });
  refuse(self.id, std::move(letter), DropCause::unhandled);
}

void note_stale(Process& self, std::size_t count) {
  Extras& extras = self.ensure_extras();
  // Waits are forbidden exactly where a receive may be part-way through the mailbox.
  if (!extras.litter.add(count) || self.waits_forbidden_in != nullptr) return;

  const auto is_litter = [&](Envelope& envelope) {
    const Ticket* const ticket = Ticket::from(envelope);
    return ticket != nullptr ? !ticket->live() : envelope.role == Role::down && is_stale_down(self, envelope);
  };
  {
    const Locked locked{self};
    self.unread.append(self.inbox);
  }
  EnvelopeQueue swept;
  extras.litter.swept(self.unread.move_if(swept, is_litter) + extras.skipped.move_if(swept, is_litter));
  for (; Envelope* envelope = swept.pop(); self.count_departure()) discard(self, EnvelopePtr{envelope});
}

}  // namespace errand::detail
