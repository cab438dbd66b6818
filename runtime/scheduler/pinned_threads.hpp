#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "scheduler/scheduler.hpp"

namespace errand::detail {

// Threads that each run a single task. Each is a scheduler with one worker, so parking, alarms and wake-ups from
// outside work as they do everywhere else.
//
// A thread is in use, or retired and waiting to be joined. Both lists are under the mutex.
class PinnedThreads {
 public:
  explicit PinnedThreads(FiberPool& fibers) noexcept : fibers_(fibers) {}

  // Throws std::system_error if there is no thread to be had.
  Scheduler& start();
  // The thread ends once its task has. The task itself may call this.
  void retire(Scheduler& scheduler) noexcept;

 private:
  FiberPool& fibers_;
  std::mutex mutex_;
  std::map<const Scheduler*, std::unique_ptr<Scheduler>> in_use_;
  std::map<const Scheduler*, std::unique_ptr<Scheduler>> retired_;
};

}  // namespace errand::detail
