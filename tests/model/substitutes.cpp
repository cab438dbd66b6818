// What the runtime asks of the kernel and the C library, in the model's terms. These take the place of futex.cpp,
// backoff.cpp and block_cache.cpp, and of the functions that the linker is told to wrap.

#include <pthread.h>

#include <cstdlib>
#include <ctime>
#include <errand/detail/pooled.hpp>

#include "memory_model.hpp"
#include "support/backoff.hpp"
#include "support/futex.hpp"

namespace errand::detail {

bool futex_wait(Atomic<std::uint32_t>& word, std::uint32_t expected, Instant until) noexcept {
  if (model::wait(word.cell(), expected, until != never)) return true;
  model::nanoseconds() = std::max(model::nanoseconds(), until.time_since_epoch().count());
  return false;
}

void futex_wake(Atomic<std::uint32_t>& word) noexcept { model::wake_one(word.cell()); }

void Backoff::wait() noexcept {
  ++round_;
  model::yield();
}

void* allocate_block(std::size_t size) { return ::operator new(size); }

void free_block(void* block, std::size_t /*size*/) noexcept { ::operator delete(block); }

}  // namespace errand::detail

void* operator new(std::size_t size) { return std::malloc(size); }
void* operator new[](std::size_t size) { return std::malloc(size); }
void operator delete(void* block) noexcept {
  if (!model::hold_back(block)) std::free(block);
}
void operator delete[](void* block) noexcept { operator delete(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }
void operator delete[](void* block, std::size_t /*size*/) noexcept { operator delete(block); }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

// A worker that is out of work looks round three times before it sleeps.
int __wrap_clock_gettime(clockid_t /*clock*/, timespec* time) {
  const std::int64_t now = model::nanoseconds() += 20'000;
  *time = {.tv_sec = now / 1'000'000'000, .tv_nsec = now % 1'000'000'000};
  return 0;
}

int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  if (model::is_active()) model::lock(mutex);
  return 0;
}

int __wrap_pthread_mutex_unlock(pthread_mutex_t* mutex) {
  if (model::is_active()) model::unlock(mutex);
  return 0;
}

// A local static is initialised in one execution only, and the executions must be alike.
int __real___cxa_guard_acquire(void* guard);
void __real___cxa_guard_release(void* guard);

int __wrap___cxa_guard_acquire(void* guard) {
  const int must_initialise = __real___cxa_guard_acquire(guard);
  if (must_initialise != 0) model::pause();
  return must_initialise;
}

void __wrap___cxa_guard_release(void* guard) {
  model::resume();
  __real___cxa_guard_release(guard);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
