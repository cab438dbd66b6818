#pragma once

#include <cstdint>

#include "support/atomic.hpp"
#include "support/clock.hpp"

namespace errand::detail {

// Blocks the thread while `word` holds `expected`. It may return early; false means that `until` has come.
bool futex_wait(Atomic<std::uint32_t>& word, std::uint32_t expected, Instant until) noexcept;

// Uses only the address of `word`, so the waiter may already have freed it.
void futex_wake(Atomic<std::uint32_t>& word) noexcept;

// Wakes one particular thread. A ring is remembered until a wait consumes it.
//
// States: quiet, rung. Anyone rings; one thread waits. The ring releases and the wait acquires, so the woken thread
// sees why it was rung.
class Bell {
 public:
  void ring() noexcept {
    if (rung_.exchange(1, release) == 0) futex_wake(rung_);
  }

  // False if `until` came first.
  bool wait(Instant until = never) noexcept {
    while (rung_.exchange(0, acquire) == 0) {
      if (!futex_wait(rung_, 0, until)) return false;
    }
    return true;
  }

 private:
  Atomic<std::uint32_t> rung_{0};
};

}  // namespace errand::detail
