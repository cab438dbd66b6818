#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <thread>

#include "scheduler/idle_workers.hpp"
#include "support/atomic.hpp"
#include "support/lockfree.hpp"
#include "support/patience.hpp"

namespace errand::detail {

// Threads for jobs that block. They start on demand, up to a limit, and sleep between jobs.
//
// A job is queued, then with one thread; the queue publishes it. The threads search and sleep by the protocol of
// IdleWorkers, and where that finds nobody to wake, another starts and counts as searching. So short jobs keep few
// threads busy, and each job that blocks brings in the next. The helpers are added under the mutex, until
// `stopping_` is set under it, which releases the last jobs. Their number is also read without it, as a hint.
class BlockingPool {
 public:
  class Job {
   public:
    virtual void run() noexcept = 0;
    // Called once the thread counts as idle again, so that a job submitted in answer finds it. The pool then forgets
    // the job.
    virtual void finish() noexcept = 0;

   protected:
    ~Job() = default;
  };

  explicit BlockingPool(std::size_t max_threads) : max_threads_(max_threads) {}
  // Runs the jobs that are still queued.
  ~BlockingPool();

  // Throws if the pool has no thread and cannot start one.
  void submit(Job& job);

 private:
  struct Helper {
    IdleWorkers::Sleeper sleeper;
    Patience patience;
    std::thread thread;
  };

  void call_for_help() noexcept;
  void add_thread();
  void serve(Helper& helper) noexcept;
  // Null once the pool is stopping and has no job.
  Job* search(Helper& helper) noexcept;

  std::size_t max_threads_;
  Atomic<std::size_t> threads_{0};
  Atomic<bool> stopping_{false};
  SharedQueue<Job> jobs_{0};
  IdleWorkers idle_;
  std::mutex mutex_;
  std::list<Helper> helpers_;
};

}  // namespace errand::detail
