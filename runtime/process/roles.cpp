#include "process/roles.hpp"

#include <errand/detail/exchange.hpp>
#include <errand/links.hpp>

#include "process/current.hpp"
#include "process/dead_letters.hpp"
#include "process/describe.hpp"
#include "process/monitors.hpp"
#include "process/signals.hpp"
#include "process/system.hpp"

namespace errand::detail {
namespace {

// Null if the user has sent a Call or Answer that was moved from.
Exchange* exchange_of(Envelope& envelope) noexcept { return envelope.type->exchange(envelope); }

}  // namespace

bool is_stale(Process& self, Envelope& envelope) noexcept {
  if (envelope.role == Role::down) return is_stale_down(self, envelope);
  if (envelope.role != Role::request) return false;
  // One that was taken and then forwarded is still delivered.
  Exchange* const exchange = exchange_of(envelope);
  return exchange != nullptr && !exchange->taken() && !exchange->still_open();
}

bool claim(Process& self, Envelope& envelope) noexcept {
  if (is_stale(self, envelope)) return false;
  switch (envelope.role) {
    case Role::plain: break;
    case Role::request: {
      Exchange* const exchange = exchange_of(envelope);
      return exchange == nullptr || exchange->take();
    }
    case Role::answer:
      if (const Exchange* exchange = exchange_of(envelope); exchange != nullptr && self.extras) {
        self.extras->awaited_answers.erase({exchange->deadline(), exchange->answer_ref()});
      }
      break;
    case Role::down: claim_down(self, envelope); break;
    case Role::scope_exit: forget_queued_exit(self, contents<Exit>(envelope).from); break;
  }
  envelope.role = Role::plain;  // It may be forwarded.
  return true;
}

void discard(Process& self, EnvelopePtr envelope) noexcept {
  const bool stale = is_stale(self, *envelope);
  if (stale && envelope->role == Role::down) {
    const NoWaiting no_waiting{"a message's destructor", &self};
    envelope.reset();
  } else {
    drop(self.id, std::move(envelope), stale ? DropCause::expired : DropCause::dead);
  }
}

void drop_unhandled(Process& self, EnvelopePtr envelope) noexcept {
  const bool is_request = envelope->role == Role::request;
  if (is_request ? is_stale(self, *envelope) : !claim(self, *envelope)) return discard(self, std::move(envelope));
  self.system->log.write_sparingly(LogLevel::warning, [&] {
    return describe(self) + " has no clause for " + envelope->type->name + ", and dropped it";
  });
  fail_if_request(*envelope, CallError::no_reply, {});
  drop(self.id, std::move(envelope), DropCause::unhandled);
}

Instant time_out_answers(Extras& extras) noexcept {
  auto& awaited = extras.awaited_answers;
  while (!awaited.empty()) {
    const auto [key, exchange] = *awaited.begin();
    if (exchange->still_open()) return key.first;
    awaited.erase(awaited.begin());
  }
  return never;
}

}  // namespace errand::detail
