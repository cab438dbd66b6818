#include "scheduler/blocking_pool.hpp"

#include <exception>

#include "support/thread.hpp"

namespace errand::detail {

BlockingPool::BlockingPool(std::size_t max_threads) : max_threads_(max_threads) { sem_init(&queued_, 0, 0); }

BlockingPool::~BlockingPool() {
  for (std::size_t count = threads_.size(); count > 0; --count) sem_post(&queued_);
  for (std::thread& thread : threads_) thread.join();
  sem_destroy(&queued_);
}

void BlockingPool::submit(Job& job) {
  try {
    if (slack_.fetch_sub(1, relaxed) <= 0) add_thread();
    jobs_.push(job);
  } catch (...) {
    slack_.fetch_add(1, relaxed);
    throw;
  }
  sem_post(&queued_);
}

void BlockingPool::add_thread() {
  const std::lock_guard guard{mutex_};
  if (threads_.size() == max_threads_) return;
  try {
    threads_.reserve(max_threads_);
    threads_.push_back(start_thread("errand-blocking", [this] { serve(); }));
    slack_.fetch_add(1, relaxed);
  } catch (const std::exception&) {
    if (threads_.empty()) throw;
  }
}

void BlockingPool::serve() noexcept {
  for (;;) {
    if (sem_wait(&queued_) != 0) continue;  // Interrupted by a signal.
    Job* const job = jobs_.pop();
    if (job == nullptr) return;
    job->run();
    slack_.fetch_add(1, relaxed);
    job->finish();
  }
}

}  // namespace errand::detail
