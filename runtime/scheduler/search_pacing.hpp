#pragma once

#include <algorithm>
#include <chrono>

namespace errand::detail {

// How long one worker searches before it sleeps.
//
// Spinning saves a sleep and a wake-up when work comes soon. But I/O may come from a program that needs this very core,
// or from far away. So each search that polls in vain makes more of the next ones brief, until a long one pays again.
class SearchPacing {
 public:
  // Looking at a busy worker takes cache lines from it. This is also how long a task must wait to be stolen.
  static constexpr std::chrono::microseconds look_interval{3};

  void note_found(std::chrono::nanoseconds searched) noexcept {
    if (searched > 2 * look_interval) penalty_ = 0;
  }

  // Asked after each look at the other workers. Even a brief search has two.
  bool gives_up(std::chrono::nanoseconds searched, bool polled) noexcept {
    if (searched < (brief_searches_ > 0 ? look_interval : full_search)) return false;
    if (brief_searches_ > 0) {
      --brief_searches_;
    } else if (polled) {
      brief_searches_ = penalty_ = std::min(2 * penalty_ + 1, most_brief_searches);
    }
    return true;
  }

 private:
  static constexpr std::chrono::microseconds full_search{50};  // About what a sleep and a wake-up cost together.
  static constexpr unsigned most_brief_searches = 255;

  unsigned penalty_ = 0;
  unsigned brief_searches_ = 0;
};

}  // namespace errand::detail
