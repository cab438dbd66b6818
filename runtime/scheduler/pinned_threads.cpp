#include "scheduler/pinned_threads.hpp"

#include <utility>

namespace errand::detail {

Scheduler& PinnedThreads::start() {
  auto scheduler = std::make_unique<Scheduler>(fibers_, Scheduler::Size{});
  Scheduler& started = *scheduler;
  const std::lock_guard guard{mutex_};
  in_use_.emplace(&started, std::move(scheduler));
  return started;
}

void PinnedThreads::retire(Scheduler& scheduler) noexcept {
  scheduler.stop();
  decltype(retired_) finished;  // Joined after the mutex is released.
  const std::lock_guard guard{mutex_};
  for (auto entry = retired_.begin(); entry != retired_.end();) {
    const auto candidate = entry++;
    if (!candidate->second->worker(0).has_thread()) finished.insert(retired_.extract(candidate));
  }
  retired_.insert(in_use_.extract(&scheduler));
}

}  // namespace errand::detail
