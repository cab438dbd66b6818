#include "process/dead_letters.hpp"

#include <array>
#include <errand/detail/exchange.hpp>
#include <list>
#include <optional>
#include <ostream>

#include "process/current.hpp"
#include "process/describe.hpp"
#include "process/limits.hpp"
#include "process/locked.hpp"
#include "process/system.hpp"
#include "support/memory_reserve.hpp"

namespace errand {

std::ostream& operator<<(std::ostream& out, DropCause cause) {
  constexpr std::array names{"full", "expired", "unhandled", "dead"};
  return out << names.at(static_cast<std::size_t>(cause));
}

namespace detail {
namespace {

struct DeadLetter {
  Pid target;
  EnvelopePtr envelope;
  DropCause cause;
  int hook_generation;  // How many calls of on_dead_letter led to this drop.
};

struct Disposal {
  std::list<DeadLetter> deferred;
  int hook_generation = 0;
};

// Set while this thread is inside a drop. Nothing there may wait, so the thread cannot change.
constinit thread_local Disposal* disposal = nullptr;

// Tells the target's runtime if that still exists, and otherwise the sender's. A hook that forwards to a process that
// has ended would be called for ever, so it hears of its own drops only once.
void report(const DeadLetter& letter) {
  System* system = current_system();
  std::optional<Visitors::Visit> visit;
  if (Process* record = record_of(letter.target)) {
    const Locked locked{*record};
    if (record->system != system && record->system != nullptr &&
        generation_of(letter.target) >= record->first_generation) {
      system = record->system;
      visit.emplace(system->hook_callers);
    }
  }
  if (system == nullptr) return;
  system->tally.note_drop(letter.cause);
  if (letter.hook_generation >= 2) return;
  const std::string& type_name = letter.envelope->type->name;
  if (letter.cause == DropCause::full) {
    system->log.write_sparingly(LogLevel::warning, [&] {
      const Locked target{letter.target};
      return "the mailbox of " + (target ? describe(*target) : to_string(letter.target)) + " is full; dropped " +
             type_name;
    });
  }
  try {
    if (system->options.on_dead_letter) system->options.on_dead_letter(letter.target, letter.cause, type_name);
  } catch (const std::bad_alloc&) {
    system->log.write_sparingly(LogLevel::error, [&] { return "on_dead_letter ran out of memory on " + type_name; });
  }
}

void dispose(DeadLetter letter) {
  if (Simulator* simulator = Simulator::of_thread()) {
    simulator->note_dropped(letter.target, *letter.envelope->type, letter.cause);
  }
  disposal->hook_generation = letter.hook_generation;
  if (const auto on_drop = letter.envelope->type->on_drop) on_drop(*letter.envelope, letter.cause);
  disposal->hook_generation = letter.hook_generation + 1;
  if (!letter.envelope->type->internal) report(letter);
  disposal->hook_generation = letter.hook_generation;
}

}  // namespace

// Never inlined, so that `disposal` is always the current thread's.
[[gnu::noinline]] void drop(Pid target, EnvelopePtr letter, DropCause cause) noexcept {
  if (disposal != nullptr) {
    DeadLetter deferred{target, std::move(letter), cause, disposal->hook_generation};
    return insist([&] { disposal->deferred.push_back(std::move(deferred)); });
  }
  const NoWaiting no_waiting{"on_drop, on_dead_letter or a dropped message's destructor"};
  Disposal own;
  disposal = &own;
  dispose({target, std::move(letter), cause, 0});
  for (; !own.deferred.empty(); own.deferred.pop_front()) dispose(std::move(own.deferred.front()));
  disposal = nullptr;
}

void refuse(Pid target, EnvelopePtr envelope, DropCause cause, Limits* limits) noexcept {
  EnvelopePtr letter = unwrap(target, std::move(envelope), limits);
  if (!letter) return;
  constexpr std::array failures{CallError::overloaded, CallError::timeout, CallError::no_reply, CallError::down};
  fail_if_request(*letter, failures.at(static_cast<std::size_t>(cause)),
                  cause == DropCause::dead ? Reason::noproc() : Reason{});
  drop(target, std::move(letter), cause);
}

void destroy_quietly(EnvelopePtr letter) noexcept {
  const NoWaiting no_waiting{"a dropped message's destructor"};
  letter.reset();
}

EnvelopePtr unwrap(Pid target, EnvelopePtr envelope, Limits* limits) noexcept {
  Ticket* const ticket = Ticket::from(*envelope);
  if (ticket == nullptr) {
    if (envelope->counted) limits->give_back_for(*envelope);
    return envelope;
  }

  auto [letter, fate, room] = ticket->empty_out();
  if (room) limits->give_back();
  if (!letter) return nullptr;
  if (fate == Ticket::Fate::cancelled) return destroy_quietly(std::move(letter)), nullptr;
  if (ticket->courier()) ticket->courier()->finished();
  if (fate == Ticket::Fate::live && !reached(ticket->expiry())) return std::move(letter);
  refuse(target, std::move(letter), fate == Ticket::Fate::evicted ? DropCause::full : DropCause::expired);
  return nullptr;
}

void fail_if_request(Envelope& letter, CallError::Kind kind, const Reason& reason) noexcept {
  if (letter.role != Role::request) return;
  if (Exchange* exchange = letter.type->exchange(letter)) exchange->fail(kind, reason);
}

}  // namespace detail
}  // namespace errand
