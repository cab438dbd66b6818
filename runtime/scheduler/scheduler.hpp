#pragma once

#include <memory>
#include <vector>

#include "scheduler/idle_workers.hpp"
#include "scheduler/worker.hpp"
#include "support/visitors.hpp"

namespace errand::detail {

// A set of workers that share tasks, and the queue through which other threads hand them more.
//
// States: running, then stopping, in which each worker leaves once it finds nothing to do. Workers are only ever
// added, by one thread at a time: the releasing store of the count publishes the new element.
class Scheduler {
 public:
  struct Size {
    unsigned workers = 1;
    unsigned max_spares = 0;
    unsigned max_spinners = 0;  // More would take CPUs from workers that have something to do.
    bool own_threads = true;    // Otherwise the caller lends each worker one.
  };

  Scheduler(FiberPool& fibers, Size size);
  // Every task must have ended, or be about to without waiting.
  ~Scheduler();

  // From any thread, for a task that is alive.
  void inject(Task& task) noexcept;
  void stop() noexcept;
  // A hint.
  bool is_running(const Task& task) const noexcept;
  Poller& poller() noexcept { return idle_.poller(); }

  // For workers.
  RunQueue& injected() noexcept { return injected_; }
  bool has_shared_work() noexcept;
  bool has_stalled_work() const noexcept { return stalled_work_.load(relaxed); }
  bool shares_short_tasks() const noexcept { return shares_short_tasks_.load(relaxed); }
  bool may_spin() const noexcept { return idle_.searchers() <= size_.max_spinners; }
  bool stopping() const noexcept { return stopping_.load(relaxed); }
  bool has_own_threads() const noexcept { return size_.own_threads; }
  IdleWorkers& idle() noexcept { return idle_; }
  unsigned worker_count() const noexcept { return worker_count_.load(acquire); }
  Worker& worker(unsigned index) const noexcept { return *workers_[index]; }

  // For the watchdog.
  bool is_spare(const Worker& worker) const noexcept { return worker.index() >= size_.workers; }
  // Throws at the limit, or if there is no thread to be had.
  void start_spare();
  void set_stalled_work(bool any) noexcept { stalled_work_.store(any, relaxed); }
  void share_short_tasks(bool share) noexcept { shares_short_tasks_.store(share, relaxed); }

 private:
  Worker& add_worker();
  void stop_and_join() noexcept;

  FiberPool& fibers_;
  Size size_;
  std::vector<std::unique_ptr<Worker>> workers_;
  Atomic<unsigned> worker_count_{0};
  Atomic<bool> stalled_work_{false};
  Atomic<bool> shares_short_tasks_{true};  // See StealPolicy.
  Atomic<bool> stopping_{false};
  IdleWorkers idle_;
  RunQueue injected_;  // It has no owner, and uses only its list of woken tasks.
  Visitors injectors_;
};

inline bool may_run(const Worker* worker, const Task& task) noexcept {
  return worker != nullptr && &worker->scheduler() == task.scheduler;
}

// Makes runnable a task that the caller has unparked.
inline void schedule(Task& task, Worker* current = Worker::current()) noexcept {
  may_run(current, task) ? current->push_woken(task) : task.scheduler->inject(task);
}

// Makes runnable a task that has never run.
inline void schedule_fresh(Task& task) noexcept {
  Worker* const current = Worker::current();
  may_run(current, task) ? current->push_fresh(task) : task.scheduler->inject(task);
}

}  // namespace errand::detail
