#pragma once

#include "support/atomic.hpp"

namespace errand::detail {

inline void relax_cpu() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Paces a thread that polls for another's progress: it spins, then yields its core, then sleeps, so a preempted or
// lower-priority thread always gets to run.
class Backoff {
 public:
  void wait() noexcept;

 private:
  unsigned round_ = 0;
};

// A lock for sections of a few dozen instructions. Uncontended, it costs one atomic exchange, the same as a lock-free
// push. Unlike a mutex, it may be released by another context than the one that took it.
//
// States: free, held. Taking it acquires and freeing it releases, so each section sees all earlier ones.
class SpinLock {
 public:
  void lock() noexcept {
    if (!try_lock()) [[unlikely]] {
      lock_contended();
    }
  }
  bool try_lock() noexcept { return !held_.exchange(true, acquire); }
  void unlock() noexcept { held_.store(false, release); }

 private:
  void lock_contended() noexcept;

  Atomic<bool> held_{false};
};

}  // namespace errand::detail
