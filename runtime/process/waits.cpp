#include "process/waits.hpp"

#include <errand/detail/exchange.hpp>
#include <errand/process.hpp>
#include <stdexcept>
#include <string>

#include "process/locked.hpp"
#include "process/roles.hpp"
#include "process/signals.hpp"

namespace errand::detail {
namespace {

// A process that always has mail, or steps, would otherwise never leave its worker.
void yield_if_slice_is_over(Process& self) noexcept {
  if (Worker* worker = Worker::current(); worker->time_slice_is_over()) worker->yield(self);
}

void collect_urgent_mail(Process& self) {
  EnvelopeQueue& unread = self.ensure_extras().urgent_unread;
  const Locked locked{self};
  unread.append(self.ties->urgent_inbox);
  self.clear_alert(Process::urgent_mail);
}

void catch_up(Process& self) {
  Aftermath aftermath;
  Locked locked{self};
  catch_up_agenda(locked, aftermath);
}

void collect_litter(Process& self) {
  std::unique_lock lock{self.lock};
  self.clear_alert(Process::litter);
  const std::size_t pieces = std::exchange(self.gate->litter_for_owner, 0);
  lock.unlock();
  note_stale(self, pieces);
}

void sleep(const char* call, TimeLimit limit, CallSite site) {
  const WakeOn wake_on{.wait = Wait::sleep, .site = site, .time = limit.deadline()};
  wait_for_event(begin_wait(call), wake_on, [] { return false; });
}

}  // namespace

bool attend_to_alerts(Process& self) {
  // First, since these may bring in messages that were sent after a signal.
  if (self.has_alert(Process::has_steps)) {
    run_steps(self);
    yield_if_slice_is_over(self);
  }
  if (self.has_alert(Process::has_agenda) && reached(self.gate->next_time.load(relaxed))) catch_up(self);
  if (self.has_alert(Process::litter)) collect_litter(self);

  if (self.has_alert(Process::urgent_mail)) collect_urgent_mail(self);
  const bool is_ending = self.has_alert(Process::doomed) && is_interruptible(self);
  if (is_ending) seal_fate(self, {});
  return is_ending;
}

bool prepare_to_wait(Process& self, const char* call) {
  if (self.waits_forbidden_in != nullptr) {
    throw std::logic_error{std::string{"errand::"} + call + " waits, so it must not be called in " +
                           self.waits_forbidden_in};
  }
  yield_if_slice_is_over(self);
  if (attend_to_alerts(self)) return true;
  // A wait on the way out leaves these to fail with the exit's reason.
  if (self.unanswered != nullptr && !self.finishing && std::uncaught_exceptions() == 0) {
    Exchange::fail_unanswered(std::exchange(self.unanswered, nullptr), CallError::no_reply, {});
  }
  return false;
}

void throw_waiting_on_worker(const char* call) {
  throw std::logic_error{
      std::string{"errand::"} + call +
      " waits, so it must not be called in an I/O callback or a hook, which run outside any process"};
}

void check_may_wait(const char* call) { begin_wait_if_process(call); }

void notify(Pid waiter, const void* event) noexcept {
  if (Locked process{waiter}; process && process->awaited == event) process.wake();
}

}  // namespace errand::detail

namespace errand {

void yield() {
  detail::Process& self = detail::begin_wait("yield");
  detail::Worker::current()->yield(self);
  detail::attend(self);
}

void sleep_for(TimeLimit duration, detail::CallSite site) { detail::sleep("sleep_for", duration, site); }

void sleep_until(TimeLimit point, detail::CallSite site) { detail::sleep("sleep_until", point, site); }

}  // namespace errand
