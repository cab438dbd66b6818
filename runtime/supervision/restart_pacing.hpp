#pragma once

#include <algorithm>
#include <chrono>
#include <deque>
#include <errand/detail/child_plan.hpp>
#include <random>

#include "support/clock.hpp"

namespace errand::detail {

// Counts the restarts within the last period.
class RestartLimit {
 public:
  explicit RestartLimit(const SupervisorOptions& options)
      : most_(static_cast<std::size_t>(options.max_restarts)), period_(options.period.length()) {}

  // Records a restart. False if it is one too many.
  bool allows_another(Instant now) {
    while (!recent_.empty() && now - recent_.front() > period_) recent_.pop_front();
    recent_.push_back(now);
    return recent_.size() <= most_;
  }

 private:
  std::size_t most_;
  std::chrono::nanoseconds period_;
  std::deque<Instant> recent_;
};

// One child's growing delay.
class RestartDelay {
 public:
  void note_started(Instant now) noexcept { up_since_ = now; }

  // Within a quarter of the doubled delay, and never outside the range.
  std::chrono::nanoseconds next(const BackoffRange& range, Instant now, std::minstd_rand& random) {
    using std::chrono::nanoseconds;
    const nanoseconds max = std::min<nanoseconds>(range.max.length(), std::chrono::years{10});  // Far from overflow.
    const nanoseconds min = std::min(range.min.length(), max);
    const bool stayed_up = now - std::exchange(up_since_, never) >= max;
    nominal_ = stayed_up ? min : std::clamp(2 * nominal_, min, max);
    const nanoseconds low = std::max(min, nominal_ - nominal_ / 4);
    const nanoseconds high = std::min(max, nominal_ + nominal_ / 4);
    return nanoseconds{std::uniform_int_distribution{low.count(), high.count()}(random)};
  }

 private:
  Instant up_since_ = never;
  std::chrono::nanoseconds nominal_{0};
};

}  // namespace errand::detail
