#pragma once

#include "support/atomic.hpp"

namespace errand::detail {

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
