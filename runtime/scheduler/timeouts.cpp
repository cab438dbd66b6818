#include "scheduler/timeouts.hpp"

#include <mutex>

namespace errand::detail {

void Timeouts::arm(Task& task, Instant due) noexcept {
  disarm(task);
  task.alarm.armed_for = due;
  task.alarm.owner = this;
  const std::lock_guard guard{lock_};
  task.alarm.due = due;
  alarms_.insert(alarms_.end(), task);  // Equal timeouts come in order, which makes the hint right.
  update_earliest();
}

void Timeouts::remove(Task& task) noexcept {
  task.alarm.armed_for = never;
  task.alarm.owner = nullptr;
  const std::lock_guard guard{lock_};
  if (!task.alarm_hook.is_linked()) return;
  alarms_.erase(alarms_.iterator_to(task));
  update_earliest();
}

Task* Timeouts::fire_one(Instant now) noexcept {
  while (Task* task = unlink_due(now)) {
    const std::lock_guard guard{task->lock};
    task->alarm.armed_for = never;
    if (task->unpark()) return task;
  }
  return nullptr;
}

Task* Timeouts::unlink_due(Instant now) noexcept {
  if (earliest() > now) return nullptr;
  const std::lock_guard guard{lock_};
  if (alarms_.empty() || alarms_.begin()->alarm.due > now) return nullptr;
  Task& task = *alarms_.begin();
  alarms_.erase(alarms_.begin());
  update_earliest();
  return &task;
}

void Timeouts::update_earliest() noexcept {
  earliest_.store(alarms_.empty() ? never : alarms_.begin()->alarm.due, relaxed);
}

}  // namespace errand::detail
