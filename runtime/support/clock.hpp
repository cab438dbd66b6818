#pragma once

#include <chrono>
#include <ctime>

namespace errand::detail {

using Instant = std::chrono::steady_clock::time_point;

inline constexpr Instant never = Instant::max();

inline Instant clock_now() noexcept { return std::chrono::steady_clock::now(); }

// A distant instant is ruled out by the coarse clock, which is several times cheaper to read. That clock trails the
// exact one by a scheduler tick (10 ms at most), well inside the margin.
inline bool reached(Instant instant) noexcept {
  using namespace std::chrono;
  if (instant == never) return false;
  timespec coarse{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &coarse);
  constexpr auto margin = 500ms;
  if (Instant{seconds{coarse.tv_sec} + nanoseconds{coarse.tv_nsec}} + margin < instant) return false;
  return clock_now() >= instant;
}

}  // namespace errand::detail
