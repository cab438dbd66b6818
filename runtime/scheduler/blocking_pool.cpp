#include "scheduler/blocking_pool.hpp"

#include <exception>

#include "support/thread.hpp"

namespace errand::detail {

BlockingPool::~BlockingPool() {
  std::unique_lock lock{mutex_};
  stopping_.store(true, release);
  lock.unlock();
  for (Helper& helper : helpers_) helper.sleeper.bell.ring();
  for (Helper& helper : helpers_) helper.thread.join();
}

void BlockingPool::submit(Job& job) {
  if (threads_.load(relaxed) == 0) add_thread();
  jobs_.push(job);
  call_for_help();
}

void BlockingPool::call_for_help() noexcept {
  if (idle_.any()) return idle_.notify();
  try {
    if (threads_.load(relaxed) < max_threads_) add_thread();
  } catch (const std::exception&) {  // The job waits for one of the threads that there are.
  }
}

void BlockingPool::add_thread() {
  const std::lock_guard guard{mutex_};
  if (helpers_.size() == max_threads_ || stopping_.load(relaxed)) return;
  Helper& helper = helpers_.emplace_back();
  idle_.begin_search();
  try {
    helper.thread = start_thread("errand-blocking", [this, &helper] { serve(helper); });
  } catch (...) {
    helpers_.pop_back();
    if (idle_.end_search() && jobs_.has_any_for_certain()) idle_.notify();
    if (helpers_.empty()) throw;
  }
  threads_.store(helpers_.size(), relaxed);
}

void BlockingPool::serve(Helper& helper) noexcept {
  while (Job* job = search(helper)) {
    if (idle_.end_search() && jobs_.has_any_for_certain()) call_for_help();
    job->run();
    idle_.begin_search();
    job->finish();
  }
}

BlockingPool::Job* BlockingPool::search(Helper& helper) noexcept {
  for (;;) {
    if (idle_.searchers() == 1) helper.patience.spin_until([this] { return jobs_.has_any(); }, Patience::usual_spin);
    const bool stopping = stopping_.load(acquire);  // First, so that no job can come after the last look.
    if (Job* job = jobs_.pop(); job != nullptr || stopping) return job;
    if (!idle_.lie_down(helper.sleeper) || !jobs_.has_any_for_certain()) helper.sleeper.bell.wait();
    idle_.get_up(helper.sleeper);
  }
}

}  // namespace errand::detail
