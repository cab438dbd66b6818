#include <errand/detail/exchange.hpp>
#include <stdexcept>
#include <string>

#include "process/simulator.hpp"
#include "process/timers.hpp"
#include "process/waits.hpp"
#include "support/futex.hpp"
#include "support/patience.hpp"

namespace errand::detail {
namespace {

// The outcome is in the low bits: open, replied, or `failed` plus a CallError::Kind.
constexpr std::uint32_t open = 0;
constexpr std::uint32_t replied = 1;
constexpr std::uint32_t failed = 2;
constexpr std::uint32_t outcome_bits = 7;
constexpr std::uint32_t taken_bit = 8;
constexpr std::uint32_t caller_gone = 16;
constexpr std::uint32_t holder_gone = 32;

constexpr std::uint32_t timed_out = failed + CallError::timeout;

CallError::Kind kind_of(std::uint32_t outcome) noexcept { return static_cast<CallError::Kind>(outcome - failed); }

// Sets `bits` unless there is an outcome already.
bool set_while_open(Atomic<std::uint32_t>& state, std::uint32_t bits) noexcept {
  std::uint32_t seen = state.load(relaxed);  // Whoever goes on to read the outcome acquires it then.
  while ((seen & outcome_bits) == open) {
    if (state.compare_exchange(seen, seen | bits, acq_rel)) return true;
  }
  return false;
}

Pid current_pid() noexcept {
  const Process* const process = current_process();
  return process != nullptr ? process->id : Pid{};
}

}  // namespace

Exchange::Exchange(const MessageType& call_type, TimeLimit limit) noexcept
    : caller_(current_pid()), waiter_(caller_), deadline_(limit.deadline()), call_type_(&call_type) {}

bool Exchange::settled() const noexcept { return (state_.load(acquire) & outcome_bits) != open; }

bool Exchange::still_open() noexcept {
  if (settled()) return false;
  if (!reached(deadline_)) return true;
  settle(timed_out);
  return false;
}

void Exchange::await(CallSite site) {
  Process* const self = begin_wait_if_process("Pending::get");
  if (const Pid waiter = self != nullptr ? self->id : Pid{}; waiter != waiter_.load(relaxed)) {
    // The Pending has changed hands. Whoever settles after this sees the new waiter; who did before is seen below.
    waiter_.store(waiter, relaxed);
    state_.fetch_or(0, acq_rel);
  }

  if (self != nullptr) {
    wait_for_event(*self, {Wait::call, site, this, deadline_}, [this] { return settled(); });
  } else {
    static constinit thread_local Patience patience;
    patience.spin_until([this] { return settled(); }, 2 * Patience::usual_spin,
                        deadline_);  // A worker may have to wake first.
    std::uint32_t seen = state_.load(acquire);
    while ((seen & outcome_bits) == open && futex_wait(state_, seen, deadline_)) seen = state_.load(acquire);
  }
  if (!settled()) settle(timed_out);
  trace_item(TraceEvent::Kind::resumes, waiter_.load(relaxed), *call_type_, this);
}

void Exchange::throw_if_failed() const {
  const std::uint32_t state = state_.load(acquire);
  const std::uint32_t outcome = state & outcome_bits;
  if (outcome == replied) return;
  throw CallError{kind_of(outcome), outcome == timed_out ? Reason{} : reason_, (state & taken_bit) != 0,
                  call_type_->name};
}

void Exchange::answer_with(EnvelopePtr answer) {
  answer_ = post_after(require_process("send_request").id, deadline_, std::move(answer));
}

bool Exchange::take() noexcept {
  if (taken()) return true;
  if (!reached(deadline_)) return set_while_open(state_, taken_bit);
  settle(timed_out);
  return false;
}

bool Exchange::taken() const noexcept { return (state_.load(relaxed) & taken_bit) != 0; }

void Exchange::settle_replied() noexcept {
  if (!answer_) trace_item(TraceEvent::Kind::replies, caller_, *call_type_, this);
  settle(replied);
}

void Exchange::fail(CallError::Kind kind, Reason reason) noexcept {
  if (!still_open()) return;
  reason_ = std::move(reason);
  settle(failed + kind);
}

void Exchange::release_caller() noexcept { let_go(caller_gone); }

void Exchange::release_holder() noexcept {
  if (!settled()) {
    if (Process* holder = current_process()) {
      next_unanswered_ = std::exchange(holder->unanswered, this);
      return;
    }
    fail(CallError::no_reply, {});
  }
  let_go(holder_gone);
}

void Exchange::fail_unanswered(Exchange* first, CallError::Kind kind, const Reason& reason) noexcept {
  while (first != nullptr) {
    Exchange* const exchange = std::exchange(first, first->next_unanswered_);
    exchange->fail(kind, reason);
    exchange->let_go(holder_gone);
  }
}

void Exchange::settle(std::uint32_t outcome) noexcept {
  if (!set_while_open(state_, outcome)) return;
  if (Simulator* simulator = Simulator::of_thread()) [[unlikely]] {
    const Pid waiter = waiter_.load(relaxed);
    simulator->note_outcome(waiter, *call_type_, outcome == replied ? std::nullopt : std::optional{kind_of(outcome)});
    if (!answer_) simulator->land_mail_from_sender(waiter);
  }
  if (answer_) {
    // Once it is due it is on its way, and a guard may be reading it.
    if (outcome != timed_out) bring_forward(caller_, *answer_);
  } else if (const Pid waiter = waiter_.load(relaxed)) {
    notify(waiter, this);
  } else {
    futex_wake(state_);
  }
}

void Exchange::let_go(std::uint32_t side) noexcept {
  const std::uint32_t other_side = (caller_gone | holder_gone) & ~side;
  if ((state_.load(acquire) & other_side) != 0 || (state_.fetch_or(side, acq_rel) & other_side) != 0) delete this;
}

void throw_spent(const char* what) { throw std::logic_error{std::string{"errand: "} + what}; }

}  // namespace errand::detail
