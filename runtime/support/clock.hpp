#pragma once

#include <chrono>
#include <ctime>

#include "support/virtual_world.hpp"

namespace errand::detail {

using Instant = std::chrono::steady_clock::time_point;

inline constexpr Instant never = Instant::max();

inline Instant read_clock(clockid_t clock) noexcept {
  timespec time;
  clock_gettime(clock, &time);
  return Instant{std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec}};
}

// The same clock as steady_clock, one call sooner.
inline Instant real_now() noexcept { return read_clock(CLOCK_MONOTONIC); }

inline Instant clock_now() noexcept {
  const VirtualWorld* const world = VirtualWorld::of_thread();
  return world != nullptr ? world->now : real_now();
}

// A distant instant is ruled out by the coarse clock, which is several times cheaper to read. That clock trails the
// exact one by a scheduler tick (10 ms at most), well inside the margin.
inline bool reached(Instant instant) noexcept {
  constexpr std::chrono::milliseconds margin{500};
  if (instant == never) return false;
  if (VirtualWorld* world = VirtualWorld::of_thread()) return world->has_reached(instant);
  return read_clock(CLOCK_MONOTONIC_COARSE) + margin >= instant && real_now() >= instant;
}

}  // namespace errand::detail
