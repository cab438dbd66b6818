#include "process/steps.hpp"

#include "process/signals.hpp"
#include "process/waits.hpp"
#include "support/memory_reserve.hpp"

namespace errand::detail {
namespace {

// Null if it is not to be run. `left` is how many more there were.
std::unique_ptr<Step> take_step(Process& self, std::size_t& left) noexcept {
  std::unique_lock lock{self.lock};
  Steps& steps = self.ties->steps;
  std::unique_ptr<Step> step{&steps.front()};
  steps.pop_front();
  ++self.ties->steps_run;
  if (steps.empty()) self.clear_alert(Process::has_steps);
  left = std::min(left - 1, steps.size());
  lock.unlock();
  if (step->operation != steps.limited) return step;
  if (steps.allowance == 0) return nullptr;
  --steps.allowance;
  return step;
}

}  // namespace

void post_step(Pid process, std::unique_ptr<Step> step) noexcept {
  Locked locked{process};
  if (!locked.is_open()) return;
  insist([&] { return &locked->ensure_ties(); })->steps.push_back(*step.release());
  locked->raise_alert(Process::has_steps);
  // Among thousands of connections, it has left the caches.
  if (locked->parked && locked->fiber != nullptr) locked->fiber->prefetch_frames();
  locked.wake();
}

void limit_steps(Process& self, Ref operation) noexcept {
  const std::lock_guard guard{self.lock};
  Steps& steps = insist([&] { return &self.ensure_ties(); })->steps;
  steps.limited = operation;
  steps.allowance = 32;
}

// Only as many as there are now, so that steps which cause more cannot keep the wait from ending.
void run_steps(Process& self) {
  const NoWaiting no_waiting{"a part of an I/O operation", &self};
  try {
    for (std::size_t left = SIZE_MAX; left > 0;) {
      if (const std::unique_ptr<Step> step = take_step(self, left)) step->run();
    }
  } catch (...) {
    if (is_interruptible(self)) throw;
    const Reason reason = Reason::error(std::current_exception());
    Locked locked{self};
    doom(locked, reason);
  }
}

}  // namespace errand::detail
