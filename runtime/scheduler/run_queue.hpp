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
// Only the owner fills `next`, so a releasing store suffices; owner and thieves empty it with an acquiring exchange,
// which one of them wins. The lists are under `lock_`. Their two counters are hints, read without it.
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
    if (Task* task = take_next()) return task;
    return has_listed() ? pop_listed() : nullptr;
  }

  // These two keep the slot and the newest fresh tasks from starving the rest.
  void demote_next() noexcept;
  void promote_oldest_fresh() noexcept;

  // Moves the older half of the victim's lists here, up to a limit.
  bool steal_listed(RunQueue& victim) noexcept;
  bool steal_next(RunQueue& victim) noexcept;

  // For any thread.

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

  Task* take_next() noexcept { return has_next() ? next_.exchange(nullptr, acquire) : nullptr; }
  Task* pop_listed() noexcept;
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
  alignas(cache_line) Atomic<std::size_t> listed_{0};
  Atomic<std::uint64_t> times_emptied_{0};
  SpinLock lock_;
  bool fresh_has_turn_ = false;
  List woken_;
  List fresh_;
};

}  // namespace errand::detail
