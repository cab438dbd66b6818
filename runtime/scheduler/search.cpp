// What a worker does when its queue is empty. The sleep protocol is described in idle_workers.hpp.

#include <algorithm>

#include "scheduler/scheduler.hpp"
#include "scheduler/worker.hpp"
#include "support/backoff.hpp"
#include "support/memory_reserve.hpp"

namespace errand::detail {
namespace {

using namespace std::chrono_literals;

// Between searches while others have work that is not worth taking. Sleeping would have them call for help again.
constexpr auto nap_time = 100us;
// Between two looks, so a microsecond each or less.
constexpr std::uint64_t picks_of_short_tasks = 3;

}  // namespace

// Null if the worker should leave.
Task* Worker::wait_for_work() noexcept {
  IdleWorkers& idle = scheduler_.idle();
  busy_.store(false, relaxed);
  idle.begin_search();
  Task* task = search();
  while (task == nullptr && !should_leave()) {
    if (declined_work_ && idle.searchers() == 1) {
      sleeper_.bell.wait(std::min(next_alarm(), clock_now() + nap_time));
    } else {
      const bool was_last = idle.lie_down(sleeper_);
      if (!was_last || !scheduler_.has_shared_work()) scheduler_.poller().sleep(sleeper_.bell, next_alarm());
      idle.get_up(sleeper_);
    }
    task = search();
  }
  if (idle.end_search() && scheduler_.has_shared_work()) idle.notify();
  picks_.store(picks() + 1, relaxed);
  busy_.store(true, relaxed);
  return task;
}

Task* Worker::search() noexcept {
  const Instant start = clock_now();
  sightings_.clear();
  declined_work_ = false;
  bool polled = false;
  for (Instant now = start, next_look = start;; now = clock_now()) {
    if (!queue_.has_listed()) polled |= poll({});
    gather_due_work();
    if (Task* task = queue_.pop()) return pacing_.note_found(now - start), task;
    if (now >= next_look) {
      const bool may_spin = scheduler_.may_spin();
      if (steal(may_spin)) continue;
      const bool is_unwanted = declined_work_ && now != start && !scheduler_.shares_short_tasks();
      if (!may_spin || is_unwanted || should_leave() || pacing_.gives_up(now - start, polled)) return nullptr;
      next_look = now + SearchPacing::look_interval;
    }
    relax_cpu();
  }
}

bool Worker::steal(bool patiently) noexcept {
  const unsigned workers = scheduler_.worker_count();
  insist([&] { sightings_.resize(workers); });
  for (unsigned step = 0; step < workers; ++step) {
    last_victim_ = (last_victim_ + 1) % workers;
    if (last_victim_ == index_ || !steal_from(scheduler_.worker(last_victim_), patiently)) continue;
    count_steal();
    return true;
  }
  return false;
}

// Work that its owner is about to reach is left alone, or a conversation would be split between cores.
bool Worker::steal_from(Worker& victim, bool patiently) noexcept {
  RunQueue& queue = victim.queue_;
  if (!queue.has_next() && !queue.has_listed()) return sightings_[victim.index_].reset(), false;
  const Sighting seen{victim.picks(), queue.has_listed() ? std::optional{queue.times_emptied()} : std::nullopt};
  const std::optional<Sighting> before = std::exchange(sightings_[victim.index_], seen);
  const bool stalled = victim.stalled_.load(relaxed);

  if (seen.times_emptied) {
    const bool has_waited = !patiently || (before && seen.times_emptied == before->times_emptied);
    const bool is_slow = before && seen.picks - before->picks < picks_of_short_tasks;
    if (stalled || (has_waited && (is_slow || scheduler_.shares_short_tasks()))) return queue_.steal_listed(queue);
    declined_work_ = true;
  }
  return (stalled || (before && seen.picks == before->picks)) && queue_.steal_next(queue);
}

void Worker::relieve_stalled_workers() noexcept {
  if (!scheduler_.has_stalled_work()) return;
  for (unsigned index = 0; index < scheduler_.worker_count(); ++index) {
    Worker& victim = scheduler_.worker(index);
    if (&victim == this || !victim.stalled_.load(relaxed)) continue;
    const bool took_next = queue_.steal_next(victim.queue_);
    if (queue_.steal_listed(victim.queue_) || took_next) count_steal();
  }
}

bool Worker::should_leave() const noexcept { return !on_duty() || scheduler_.stopping(); }

}  // namespace errand::detail
