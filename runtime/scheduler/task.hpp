#pragma once

#include <boost/intrusive/list_hook.hpp>
#include <boost/intrusive/set_hook.hpp>
#include <utility>

#include "context/fiber.hpp"
#include "support/clock.hpp"
#include "support/spin_lock.hpp"

namespace errand::detail {

class Scheduler;
class Timeouts;

// What the scheduler runs.
//
// States: runnable (in exactly one queue or slot), running, parked.
//
// A task parks with `lock` held, and the lock is released only once its stack has been left. To wake it, take the
// lock, call unpark() and, if that succeeds, schedule it after unlocking. So a wake-up is never lost (the task checked
// its condition under the lock) and never doubled. A task may be woken for nothing, and must check again.
//
// The lock, and then the queue that the task passes through, order everything it did before parking ahead of
// everything it does on the next thread.
//
// A task's memory must stay a Task forever: a timeout that is already firing may lock it after it has ended.
class Task {
 public:
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  // Runs on a fiber. Unless it has parked without its stack, the task has ended when this returns.
  virtual void run() noexcept = 0;
  // Runs instead, on the worker's own stack, when there is no fiber to be had. It may park only without a stack.
  virtual void fail_to_run(const char* why) noexcept = 0;

  // Called on its fiber each time that it starts or resumes, while there is a trace.
  virtual void note_run() noexcept {}

  bool unpark() noexcept { return std::exchange(parked, false); }

  // The members that a hand-off needs come last, to share a cache line with the first of a derived class's.

  boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> queue_hook;

  // See Timeouts.
  boost::intrusive::set_member_hook<boost::intrusive::optimize_size<true>> alarm_hook;
  struct Alarm {
    Instant due;                // Under the owner's lock, like the hook.
    Timeouts* owner = nullptr;  // Under `lock`.
    Instant armed_for = never;  // Under `lock`.
  } alarm;

  // Where the task is suspended, if it is. It belongs to whoever dequeued the task.
  Fiber* fiber = nullptr;

  // Set before the task is first scheduled.
  Scheduler* scheduler = nullptr;
  StackClass stack_class = 0;

  SpinLock lock;
  bool parked = false;  // Under `lock`.

 protected:
  Task() = default;
  ~Task() = default;
};

}  // namespace errand::detail
