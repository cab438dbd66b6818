#include "scheduler/idle_workers.hpp"

#include <mutex>
#include <utility>

namespace errand::detail {

bool IdleWorkers::lie_down(Sleeper& sleeper) noexcept {
  const std::lock_guard guard{lock_};
  sleepers_.push_back(sleeper);
  return searching(counts_.fetch_add(one_sleeping - one_searching, relaxed)) == 1;
}

void IdleWorkers::get_up(Sleeper& sleeper) noexcept {
  std::unique_lock lock{lock_};
  const bool watched = sleeper.is_linked() && make_searcher(sleeper);
  lock.unlock();
  if (watched) watcher_bell_.ring();
}

bool IdleWorkers::watch_if_all_asleep(std::size_t workers) noexcept {
  const std::lock_guard guard{lock_};
  watched_ = sleepers_.size() == workers;
  return watched_;
}

void IdleWorkers::wake_one() noexcept {
  std::unique_lock lock{lock_};
  if (!needs_searcher()) return;
  Sleeper& sleeper = sleepers_.back();  // Its caches are the warmest.
  const bool watched = make_searcher(sleeper);
  lock.unlock();
  poller_.ring(sleeper.bell);
  if (watched) watcher_bell_.ring();  // Here, so that the worker can go straight to its task.
}

bool IdleWorkers::make_searcher(Sleeper& sleeper) noexcept {
  sleepers_.erase(sleepers_.iterator_to(sleeper));
  counts_.fetch_sub(one_sleeping - one_searching, relaxed);
  return std::exchange(watched_, false);
}

}  // namespace errand::detail
