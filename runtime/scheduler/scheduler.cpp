#include "scheduler/scheduler.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace errand::detail {

Scheduler::Scheduler(FiberPool& fibers, Size size)
    : fibers_(fibers), size_(size), workers_(size.workers + size.max_spares) {
  try {
    while (worker_count() < size.workers) add_worker().start();
  } catch (...) {
    stop_and_join();
    throw;
  }
}

Scheduler::~Scheduler() { stop_and_join(); }

void Scheduler::inject(Task& task) noexcept {
  // Once pushed, the task may run, end, and let the scheduler be destroyed under this thread.
  const Visitors::Visit visit{injectors_};
  const bool first = !injected_.has_listed();
  injected_.push_woken(task);
  idle_.notify();
  if (!first || idle_.any()) return;
  // More than one, since the caller's thread may have taken the core of the first.
  for (unsigned index = 0; index < std::min(worker_count(), 3U); ++index) worker(index).end_time_slice();
}

void Scheduler::stop() noexcept {
  stopping_.store(true, relaxed);  // The bells publish it.
  for (unsigned index = 0; index < worker_count(); ++index) worker(index).ring();
}

bool Scheduler::is_running(const Task& task) const noexcept {
  for (unsigned index = 0; index < worker_count(); ++index) {
    if (worker(index).task() == &task) return true;
  }
  return false;
}

bool Scheduler::has_shared_work() noexcept {
  if (injected_.has_listed_for_certain()) return true;
  for (unsigned index = 0; index < worker_count(); ++index) {
    if (worker(index).queue().has_listed_for_certain()) return true;
  }
  return false;
}

void Scheduler::start_spare() {
  for (unsigned index = size_.workers; index < worker_count(); ++index) {
    if (!worker(index).has_thread()) return worker(index).start();
  }
  if (worker_count() == workers_.size()) {
    throw std::length_error{"all " + std::to_string(size_.max_spares) + " spare threads are in use"};
  }
  add_worker().start();
}

Worker& Scheduler::add_worker() {
  const unsigned index = worker_count();
  workers_[index] = std::make_unique<Worker>(*this, fibers_, index);
  worker_count_.store(index + 1, release);
  return worker(index);
}

void Scheduler::stop_and_join() noexcept {
  stop();
  for (unsigned index = 0; index < worker_count(); ++index) worker(index).join();
  injectors_.wait_until_gone();
}

}  // namespace errand::detail
