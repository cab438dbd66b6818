#pragma once

#include <boost/intrusive/set.hpp>

#include "scheduler/task.hpp"
#include "support/atomic.hpp"

namespace errand::detail {

// One worker's alarms, at most one per task.
//
// An alarm is not removed when its wait ends early. If it is due no later than the task's next timeout it serves that
// wait too, so a run of answered calls arms once. When it rings it wakes the task, which reads the clock and, if it is
// too soon, parks and arms again. A late alarm therefore cannot end the wrong wait.
//
// Only the worker arms; anyone fires or disarms. The set is under `lock_`, which is taken after a task's lock and
// never before. Firing unlinks the alarm and only then locks the task: a task that parked in between, trusting
// `armed_for`, is woken by that firing. `earliest_` is a hint for other threads, and never late for the worker.
class Timeouts {
 public:
  // Both need the task's lock.
  void ring_by(Task& task, Instant due) noexcept {
    if (due < task.alarm.armed_for) arm(task, due);
  }
  static void disarm(Task& task) noexcept {
    if (task.alarm.owner != nullptr) task.alarm.owner->remove(task);
  }

  Instant earliest() const noexcept { return earliest_.load(relaxed); }

  // Unparks a task whose alarm is due by `now`, for the caller to schedule. Null when there are no more.
  Task* fire_one(Instant now) noexcept;

 private:
  struct Due {
    using type = Instant;
    Instant operator()(const Task& task) const noexcept { return task.alarm.due; }
  };
  using Alarms =
      boost::intrusive::multiset<Task,
                                 boost::intrusive::member_hook<Task, decltype(Task::alarm_hook), &Task::alarm_hook>,
                                 boost::intrusive::key_of_value<Due>>;

  void arm(Task& task, Instant due) noexcept;
  void remove(Task& task) noexcept;
  Task* unlink_due(Instant now) noexcept;
  void update_earliest() noexcept;

  Atomic<Instant> earliest_{never};
  SpinLock lock_;
  Alarms alarms_;
};

}  // namespace errand::detail
