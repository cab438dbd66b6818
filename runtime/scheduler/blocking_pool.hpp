#pragma once

#include <semaphore.h>

#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

#include "support/atomic.hpp"
#include "support/lockfree.hpp"

namespace errand::detail {

// Threads for jobs that block. They start on demand, up to a limit, and sleep between jobs.
//
// A job is queued, then with one thread. The queue publishes it, and the semaphore counts it after the push, so a
// thread that passes the semaphore and finds no job knows that the pool is stopping. `slack_` is idle threads less
// queued jobs; it only decides when to start a thread, so it is relaxed. `threads_` is under the mutex.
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

  explicit BlockingPool(std::size_t max_threads);
  // Runs the jobs that are still queued.
  ~BlockingPool();

  // Throws if the pool has no thread and cannot start one.
  void submit(Job& job);

 private:
  void add_thread();
  void serve() noexcept;

  std::size_t max_threads_;
  SharedQueue<Job> jobs_{0};
  sem_t queued_{};
  Atomic<long> slack_{0};
  std::mutex mutex_;
  std::vector<std::thread> threads_;
};

}  // namespace errand::detail
