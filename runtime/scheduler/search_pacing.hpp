#pragma once

#include <chrono>

#include "support/patience.hpp"

namespace errand::detail {

// How long one worker searches before it sleeps. Only polling for I/O in vain makes its searches brief.
class SearchPacing {
 public:
  // Looking at a busy worker takes cache lines from it. This is also how long a task must wait to be stolen.
  static constexpr std::chrono::microseconds look_interval{3};

  void note_found(std::chrono::nanoseconds searched) noexcept {
    if (searched > 2 * look_interval) patience_.note_paid();
  }

  // Asked after each look at the other workers. Even a brief search has two.
  bool gives_up(std::chrono::nanoseconds searched, bool polled) noexcept {
    if (searched < (patience_.is_spent() ? look_interval : Patience::usual_spin)) return false;
    if (patience_.is_spent()) {
      patience_.note_skipped();
    } else if (polled) {
      patience_.note_in_vain();
    }
    return true;
  }

 private:
  Patience patience_;
};

}  // namespace errand::detail
