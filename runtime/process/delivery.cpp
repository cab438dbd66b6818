#include "process/delivery.hpp"

#include <errand/detail/exchange.hpp>
#include <errand/send.hpp>

#include "process/current.hpp"
#include "process/dead_letters.hpp"
#include "process/locked.hpp"

namespace errand::detail {
namespace {

// A closing process keeps requests, so that their callers hear of its end only once it is no longer alive.
bool accepts_now(const Locked& process, const Envelope& envelope) noexcept {
  return process && (process->phase == Process::Phase::open || envelope.role == Role::request);
}

[[gnu::always_inline]] inline bool try_post(Pid to, Envelope& envelope) noexcept {
  Locked process{to};
  if (!accepts_now(process, envelope)) return false;
  process.enqueue(envelope);
  return true;
}

}  // namespace

[[gnu::cold]] bool refuse(Pid to, EnvelopePtr envelope) noexcept {
  fail_if_request(*envelope, CallError::down, Reason::noproc());
  drop(to, std::move(envelope), DropCause::dead);
  return false;
}

bool post(Pid to, Envelope* envelope) noexcept { return try_post(to, *envelope) || refuse(to, EnvelopePtr{envelope}); }

bool post_urgent(Pid to, Envelope* envelope) {
  EnvelopePtr owned{envelope};
  envelope->urgent = true;
  if (Locked process{to}; process.is_open()) return deliver(process, owned), true;
  return post(to, owned.release());
}

void deliver(Locked& process, EnvelopePtr& envelope) {
  if (!envelope->urgent) return process.enqueue(*envelope.release());
  EnvelopeQueue& inbox = process->ensure_ties().urgent_inbox;
  if ((process->wake_on & envelope->type->bit) != 0) process.wake();
  inbox.push(*envelope.release());
  process->raise_alert(Process::urgent_mail);
}

void post_awaited_request(Pid to, Envelope* request) noexcept {
  if (!to || request->type->exchange(*request)->caller() != to) {
    post(to, request);
    return;
  }
  const EnvelopePtr refused{request};
  fail_if_request(*refused, CallError::refused, Reason::error("a process cannot call itself"));
}

void post_or_discard(Pid to, EnvelopePtr envelope) noexcept {
  if (try_post(to, *envelope)) std::ignore = envelope.release();
}

}  // namespace errand::detail
