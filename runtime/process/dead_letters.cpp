#include "process/dead_letters.hpp"

#include <array>
#include <errand/detail/exchange.hpp>
#include <list>
#include <optional>
#include <ostream>

#include "process/current.hpp"
#include "process/locked.hpp"
#include "process/system.hpp"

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

// Tells the target's runtime if that still exists, and otherwise the sender's.
void report(const DeadLetter& letter) {
  const Process* const sender = current_process();
  System* system = sender != nullptr ? sender->system : nullptr;
  std::optional<Visitors::Visit> visit;
  if (Process* record = record_of(letter.target)) {
    const Locked locked{*record};
    if (record->system != nullptr && generation_of(letter.target) >= record->first_generation) {
      system = record->system;
      if (!system->options.on_dead_letter) return;
      visit.emplace(system->hook_callers);
    }
  }
  if (system != nullptr && system->options.on_dead_letter) {
    system->options.on_dead_letter(letter.target, letter.cause, letter.envelope->type->name);
  }
}

// A hook that forwards to a process that has ended would be called for ever, so it hears of its own drops only once.
void dispose(DeadLetter letter) {
  disposal->hook_generation = letter.hook_generation + 1;
  if (!letter.envelope->type->internal && letter.hook_generation < 2) report(letter);
  disposal->hook_generation = letter.hook_generation;
}

}  // namespace

// Never inlined, so that `disposal` is always the current thread's.
[[gnu::noinline]] void drop(Pid target, EnvelopePtr envelope, DropCause cause) noexcept {
  if (disposal != nullptr) {
    return disposal->deferred.push_back({target, std::move(envelope), cause, disposal->hook_generation});
  }
  const NoWaiting no_waiting{"on_dead_letter or a dropped message's destructor"};
  Disposal own;
  disposal = &own;
  dispose({target, std::move(envelope), cause, 0});
  for (; !own.deferred.empty(); own.deferred.pop_front()) dispose(std::move(own.deferred.front()));
  disposal = nullptr;
}

void fail_if_request(Envelope& envelope, CallError::Kind kind, const Reason& reason) noexcept {
  if (envelope.role != Role::request) return;
  if (Exchange* exchange = envelope.type->exchange(envelope)) exchange->fail(kind, reason);
}

}  // namespace detail
}  // namespace errand
