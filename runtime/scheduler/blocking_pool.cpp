#include "scheduler/blocking_pool.hpp"

#include <pthread.h>

#include <system_error>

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
    threads_.emplace_back(&BlockingPool::serve, this);
    slack_.fetch_add(1, relaxed);
  } catch (const std::system_error& error) {
    if (threads_.empty()) throw std::system_error{error.code(), "errand::blocking cannot start a thread"};
  }
}

void BlockingPool::serve() noexcept {
  pthread_setname_np(pthread_self(), "errand-blocking");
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
