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
// States: quiet; rung; away, which is quiet while the thread blocks in something else. Anyone rings; one thread waits.
// The ring releases and the wait acquires, so the woken thread sees why it was rung. Going away releases and the ring
// acquires, so the ringer sees where.
class Bell {
 public:
  // True if the thread is away, and the caller must wake it.
  bool ring() noexcept {
    const std::uint32_t before = state_.exchange(rung, acq_rel);
    if (before == quiet) futex_wake(state_);
    return before == away;
  }

  // False if `until` came first.
  bool wait(Instant until = never) noexcept {
    while (state_.exchange(quiet, acquire) == quiet) {
      if (!futex_wait(state_, quiet, until)) return false;
    }
    return true;
  }

  // These two stand around another kind of wait. The first is false if the bell has rung already.
  bool listen_elsewhere() noexcept {
    std::uint32_t expected = quiet;
    return state_.compare_exchange(expected, away, acq_rel);
  }
  void stop_listening() noexcept { state_.exchange(quiet, acquire); }

 private:
  enum : std::uint32_t { quiet, rung, away };

  Atomic<std::uint32_t> state_{quiet};
};

}  // namespace errand::detail
