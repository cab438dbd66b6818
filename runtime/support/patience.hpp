#pragma once

#include <algorithm>
#include <chrono>

#include "support/backoff.hpp"
#include "support/clock.hpp"

namespace errand::detail {

// Whether one thread should spin before it sleeps.
//
// Spinning saves a sleep and a wake-up when the event comes soon. But it may come from far away, or from a thread that
// needs this very core. So each spin in vain rules out more of the next ones, until one pays again.
class Patience {
 public:
  // About what a sleep and a wake-up cost together.
  static constexpr std::chrono::microseconds usual_spin{50};

  bool is_spent() const noexcept { return skips_ > 0; }
  void note_skipped() noexcept { --skips_; }
  void note_paid() noexcept { penalty_ = 0; }
  void note_in_vain() noexcept { skips_ = penalty_ = std::min(2 * penalty_ + 1, most_skips); }

  // False if the thread should sleep.
  bool spin_until(auto happened, Instant::duration limit, Instant deadline = never) noexcept {
    if (happened()) return true;
    if (is_spent()) return note_skipped(), false;
    for (const Instant end = std::min(real_now() + limit, deadline); !happened(); relax_cpu()) {
      if (real_now() >= end) return note_in_vain(), false;
    }
    note_paid();
    return true;
  }

 private:
  static constexpr unsigned most_skips = 255;

  unsigned penalty_ = 0;
  unsigned skips_ = 0;
};

}  // namespace errand::detail
