#pragma once

#include <boost/intrusive/list.hpp>
#include <cstddef>
#include <mutex>

#include "scheduler/task.hpp"
#include "support/atomic.hpp"
#include "support/spin_lock.hpp"

namespace errand::detail {

// One worker's runnable tasks. A task is in one of three places:
//
//   next    a slot for the task to run when the current one waits, which keeps a chain of replies on one core;
//   woken   first in, first out;
//   fresh   never run yet; last in, first out, so a spawn tree runs depth first and few of its stacks are live.
//
// The lists are under `lock_`. Their two counters are hints, read without it.
//
// Only the owner fills the slot, with a releasing store. It is emptied only under the guard, which is the lock of the
// task that the owner took last. A task that parks holds that lock anyway, so it hands off without a further atomic
// operation. The guard changes only under the old guard, so a thief that has locked it and finds it unchanged has the
// slot to itself. The change releases, which shows such a thief how the owner left the slot.
class RunQueue {
 public:
  // For the owner.

  bool offer_next(Task& task) noexcept {
    if (has_next()) return false;
    next_.store(&task, release);
    return true;
  }
  void push_woken(Task& task) noexcept { push(woken_, task); }
  void push_fresh(Task& task) noexcept { push(fresh_, task); }

  Task* pop() noexcept {
    if (!has_next() && !has_listed()) return nullptr;
    const std::lock_guard guard{*guard_.load(relaxed)};
    return hand_off();
  }
  // The same, for an owner that holds the lock of the task that it took last.
  Task* hand_off() noexcept {
    Task* task = take_next();
    if (task == nullptr) task = pop_listed();
    if (task != nullptr) guard_.store(&task->lock, release);
    return task;
  }

  // These two keep the slot and the newest fresh tasks from starving the rest.
  void demote_next() noexcept;
  void promote_oldest_fresh() noexcept { oldest_is_promoted_ = has_listed(); }

  // What came from outside gets the slot as a turn begins. These two keep that from starving the lists: if they get no
  // pick in such a turn, their first task gets the slot in the next.
  void note_passing_over() noexcept { is_passed_over_ = has_next() && has_listed(); }
  bool promote_if_passed_over() noexcept;

  // Moves the older half of the victim's lists here, up to a limit.
  bool steal_listed(RunQueue& victim) noexcept;
  bool steal_next(RunQueue& victim) noexcept;

  // For any thread.

  Task* pop_listed() noexcept { return has_listed() ? pop_under_lock() : nullptr; }
  bool has_next() const noexcept { return next_.load(relaxed) != nullptr; }
  std::size_t listed() const noexcept { return listed_.load(relaxed); }
  bool has_listed() const noexcept { return listed() != 0; }
  std::uint64_t times_emptied() const noexcept { return times_emptied_.load(relaxed); }
  // Ordered against every push, as the sleep protocol needs.
  bool has_listed_for_certain() noexcept {
    const std::lock_guard guard{lock_};
    return has_listed();
  }

 private:
  using List =
      boost::intrusive::list<Task, boost::intrusive::member_hook<Task, decltype(Task::queue_hook), &Task::queue_hook>>;

  Task* take_next() noexcept {
    Task* const task = next_.load(acquire);
    if (task != nullptr) next_.store(nullptr, relaxed);
    return task;
  }
  Task* pop_under_lock() noexcept;
  void push(List& list, Task& task) noexcept {
    const std::lock_guard guard{lock_};
    list.push_back(task);
    recount();
  }
  void recount() noexcept {
    const std::size_t count = woken_.size() + fresh_.size();
    listed_.store(count, relaxed);
    if (count == 0) times_emptied_.store(times_emptied() + 1, relaxed);
  }

  Atomic<Task*> next_{nullptr};
  Atomic<SpinLock*> guard_{&first_guard_};
  SpinLock first_guard_;
  alignas(cache_line) Atomic<std::size_t> listed_{0};
  Atomic<std::uint64_t> times_emptied_{0};
  SpinLock lock_;
  // These three are the owner's or, in a queue that has none, under the lock.
  bool fresh_has_turn_ = false;
  bool oldest_is_promoted_ = false;
  bool is_passed_over_ = false;
  List woken_;
  List fresh_;
};

}  // namespace errand::detail
