// What a worker does when its queue is empty. The sleep protocol is described in idle_workers.hpp.

#include "scheduler/scheduler.hpp"
#include "scheduler/worker.hpp"

namespace errand::detail {
namespace {

using namespace std::chrono_literals;

// About what a sleep and a wake-up cost together.
constexpr auto search_time = 50us;
// Looking at a busy worker takes cache lines from it. This is also how long a task may sit in a slot unstolen.
constexpr auto look_interval = 3us;

}  // namespace

// Null if the worker should leave.
Task* Worker::wait_for_work() noexcept {
  IdleWorkers& idle = scheduler_.idle();
  busy_.store(false, relaxed);
  idle.begin_search();
  Task* task = search();
  while (task == nullptr && !should_leave()) {
    idle.lie_down(sleeper_);
    if (!scheduler_.has_shared_work()) sleeper_.bell.wait(next_alarm());
    idle.get_up(sleeper_);
    task = search();
  }
  if (idle.end_search() && scheduler_.has_shared_work()) idle.notify();
  picks_.store(picks() + 1, relaxed);
  busy_.store(true, relaxed);
  return task;
}

Task* Worker::search() noexcept {
  const Instant start = clock_now();
  slot_seen_full_ = {};
  for (Instant now = start, next_look = start;; now = clock_now()) {
    gather_due_work();
    if (Task* task = queue_.pop()) return task;
    if (now >= next_look) {
      if (steal()) continue;
      if (now - start >= search_time || !scheduler_.may_spin() || should_leave()) return nullptr;
      next_look = now + look_interval;
    }
    relax_cpu();
  }
}

bool Worker::steal() noexcept {
  const Sighting previous = std::exchange(slot_seen_full_, {});
  const unsigned workers = scheduler_.worker_count();
  for (unsigned step = 0; step < workers; ++step) {
    last_victim_ = (last_victim_ + 1) % workers;
    Worker& victim = scheduler_.worker(last_victim_);
    if (&victim == this) continue;
    if (queue_.steal_listed(victim.queue_)) return true;
    if (!victim.queue_.has_next()) continue;

    // A slot is left alone while its owner keeps picking, or a chain of replies would hop between cores.
    const Sighting sighting{&victim, victim.picks()};
    const bool seen_before = previous.worker == &victim;
    if (victim.stalled_.load(relaxed) || (seen_before && previous.picks == sighting.picks)) {
      if (queue_.steal_next(victim.queue_)) return true;
    } else if (!seen_before && slot_seen_full_.worker == nullptr) {
      slot_seen_full_ = sighting;
    }
  }
  return false;
}

void Worker::relieve_stalled_workers() noexcept {
  if (!scheduler_.has_stalled_work()) return;
  for (unsigned index = 0; index < scheduler_.worker_count(); ++index) {
    Worker& victim = scheduler_.worker(index);
    if (&victim == this || !victim.stalled_.load(relaxed)) continue;
    queue_.steal_next(victim.queue_);
    queue_.steal_listed(victim.queue_);
  }
}

bool Worker::should_leave() const noexcept { return !on_duty() || scheduler_.stopping(); }

}  // namespace errand::detail
