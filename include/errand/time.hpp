#pragma once

#include <chrono>

namespace errand {

// The runtime's clock. Timeouts are measured on it.
std::chrono::steady_clock::time_point now() noexcept;

// How long to wait: any duration, or a steady_clock time point. Huge values mean "for ever"; zero, negative and past
// ones mean "do not wait".
class TimeLimit {
 public:
  template <class Rep, class Period>
  constexpr TimeLimit(std::chrono::duration<Rep, Period> duration) noexcept : value_(saturate(duration)) {}

  template <class Duration>
  constexpr TimeLimit(std::chrono::time_point<std::chrono::steady_clock, Duration> point) noexcept
      : value_(saturate(point.time_since_epoch())), absolute_(true) {}

  // When a wait that starts now ends: time_point::max() for never, and the clock's epoch for at once.
  std::chrono::steady_clock::time_point deadline() const noexcept {
    const bool fixed = absolute_ || value_ == Nanoseconds::zero() || value_ == Nanoseconds::max();
    return fixed ? std::chrono::steady_clock::time_point{value_} : now() + value_;
  }

  // The duration, saturated; or for a time point, the time that is left until it.
  std::chrono::nanoseconds length() const noexcept {
    if (!absolute_ || value_ == Nanoseconds::max()) return value_;
    return saturate(value_ - now().time_since_epoch());
  }

  constexpr bool is_point() const noexcept { return absolute_; }

 private:
  using Nanoseconds = std::chrono::nanoseconds;

  template <class Rep, class Period>
  static constexpr Nanoseconds saturate(std::chrono::duration<Rep, Period> duration) noexcept {
    constexpr double century = 100 * 365.25 * 24 * 3600;
    const double seconds = std::chrono::duration<double>{duration}.count();
    if (seconds >= century) return Nanoseconds::max();
    if (!(seconds > 0)) return Nanoseconds::zero();
    // An odd period could overflow on the way to nanoseconds; long double holds all 64 bits.
    if constexpr (std::ratio_divide<Period, std::nano>::den == 1) {
      return std::chrono::ceil<Nanoseconds>(duration);
    } else {
      return std::chrono::ceil<Nanoseconds>(std::chrono::duration<long double, std::nano>{duration});
    }
  }

  Nanoseconds value_;
  bool absolute_ = false;
};

}  // namespace errand
