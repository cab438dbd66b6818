#include "support/futex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "support/sanitizers.hpp"

namespace errand::detail {

bool futex_wait(Atomic<std::uint32_t>& word, std::uint32_t expected, Instant until) noexcept {
  // ThreadSanitizer puts off a signal's handler until the thread next calls the C library, as reading the clock does.
  const Instant wake_at = has_tsan() ? std::min(until, real_now() + std::chrono::milliseconds{100}) : until;
  // The bitset form takes an absolute time on CLOCK_MONOTONIC, which is steady_clock.
  const auto since_epoch = wake_at.time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(since_epoch);
  const timespec limit{.tv_sec = seconds.count(), .tv_nsec = (since_epoch - seconds).count()};
  const long result = syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                              wake_at == never ? nullptr : &limit, nullptr, FUTEX_BITSET_MATCH_ANY);
  return result == 0 || errno != ETIMEDOUT || wake_at != until;
}

void futex_wake(Atomic<std::uint32_t>& word) noexcept { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); }

}  // namespace errand::detail
