#include "process/delivery.hpp"

#include <errand/detail/exchange.hpp>
#include <errand/send.hpp>

#include "process/dead_letters.hpp"
#include "process/gate.hpp"
#include "support/immortal.hpp"

namespace errand::detail {
namespace {

// Takes over the lock, if there is a record.
[[gnu::noinline]] bool post_the_long_way(Pid to, Process* record, EnvelopePtr envelope, Aftermath& aftermath) {
  Locked process{to, record, std::adopt_lock};
  if (process.is_open()) return deliver(process, std::move(envelope), aftermath);
  // A closing process keeps requests, so that their callers hear of its end only once it is no longer alive.
  if (process && envelope->role == Role::request) return process.enqueue(*envelope.release()), true;
  aftermath.drop(to, std::move(envelope), DropCause::dead);
  return false;
}

[[gnu::noinline]] bool post_the_long_way(Pid to, Process* record, Envelope* envelope) noexcept {
  Aftermath aftermath;
  return post_the_long_way(to, record, EnvelopePtr{envelope}, aftermath);
}

[[gnu::always_inline]] inline bool enqueue_and_unlock(Process& process, Envelope& envelope) noexcept {
  const bool unparked = process.enqueue(envelope);
  process.lock.unlock();
  if (unparked) schedule(process, Worker::current_on_entry());
  return true;
}

[[gnu::noinline]] bool post_through_gate(Pid to, Process* record, Envelope* envelope) noexcept {
  if (record == nullptr) return post_the_long_way(to, lock_record_of(to), envelope);
  const bool gated = record->id == to && record->phase == Process::Phase::gated;
  if (gated && record->gate->lets_through(*envelope)) return enqueue_and_unlock(*record, *envelope);
  return post_the_long_way(to, record, envelope);
}

[[gnu::always_inline]] inline bool post_with_lock(Pid to, Process* record, Envelope* envelope) noexcept {
  if (record->id != to || record->phase != Process::Phase::open || record->next_arrival_is_noted()) [[unlikely]] {
    return post_through_gate(to, record, envelope);
  }
  return enqueue_and_unlock(*record, *envelope);
}

[[gnu::noinline]] bool post_after_waiting(Pid to, Process* record, Envelope* envelope) noexcept {
  record->lock.lock();
  return post_with_lock(to, record, envelope);
}

// Each detour is a tail call, so that this saves few registers.
[[gnu::always_inline]] inline bool post_directly(Pid to, Envelope* envelope) noexcept {
  Process* const record = Scrutiny::exists() ? nullptr : real_record_of(to);  // The long way suits any Pid.
  if (record == nullptr) [[unlikely]] {
    return post_through_gate(to, nullptr, envelope);
  }
  if (!record->lock.try_lock()) [[unlikely]] {
    return post_after_waiting(to, record, envelope);
  }
  return post_with_lock(to, record, envelope);
}

}  // namespace

[[gnu::noinline]] bool post(Pid to, Envelope* envelope) noexcept { return call_hot<post_directly>(to, envelope); }

bool post(Pid to, EnvelopePtr envelope, Aftermath& aftermath) {
  return post_the_long_way(to, lock_record_of(to), std::move(envelope), aftermath);
}

bool post_urgent(Pid to, Envelope* envelope) {
  envelope->urgent = true;
  return post_the_long_way(to, lock_record_of(to), envelope);
}

bool deliver(Locked& process, EnvelopePtr envelope, Aftermath& aftermath) {
  if (!pass_gate(process, envelope, aftermath)) return false;
  dispatch(process, std::move(envelope));
  return true;
}

void hand_over(Locked& process, EnvelopePtr envelope, Aftermath& aftermath) {
  if (pass_gate(process, envelope, aftermath)) queue(process, std::move(envelope));
}

void dispatch(Locked& process, EnvelopePtr envelope) noexcept {
  if (is_simulated(process->id) && Simulator::of_thread()->carry(*process, envelope)) return;
  queue(process, std::move(envelope));
}

void queue(Locked& process, EnvelopePtr envelope) noexcept {
  trace_item(TraceEvent::Kind::sends, process->id, *envelope->type, envelope.get());
  if (!envelope->urgent) return process.enqueue(*envelope.release());
  EnvelopeQueue& inbox = insist([&] { return &process->ensure_ties(); })->urgent_inbox;
  if ((process->wake_on & envelope->type->bit) != 0) process.wake();
  inbox.push(*envelope.release());
  process->count_arrival();
  process->raise_alert(Process::urgent_mail);
}

void post_awaited_request(Pid to, Envelope* request) noexcept {
  if (!to || request->type->exchange(*request)->caller() != to) {
    post(to, request);
    return;
  }
  const EnvelopePtr refused{request};
  static const Reason& reason = immortal([] { return Reason::error("a process cannot call itself"); });
  fail_if_request(*refused, CallError::refused, reason);
}

void post_or_discard(Pid to, EnvelopePtr envelope) noexcept {
  Aftermath aftermath;
  if (Locked process{to}; process.is_open()) deliver(process, std::move(envelope), aftermath);
}

}  // namespace errand::detail
