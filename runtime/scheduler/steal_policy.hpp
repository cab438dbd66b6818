#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace errand::detail {

// Whether idle workers should take short tasks from busy ones.
//
// Processes that do little but talk to each other run slower on several cores than on one, since each message then
// moves cache lines. They also keep drifting back together, and so are stolen over and over. While that goes on, this
// now and then tries the other setting for a tick, and keeps the one under which more tasks ran.
class StealPolicy {
 public:
  // What all the workers did in one tick, per millisecond.
  struct Tick {
    std::uint64_t picks;
    std::uint64_t steals;
  };

  bool shares_short_tasks() const noexcept { return shares_ != on_trial_; }

  void note(Tick tick) noexcept {
    if (tick.picks < many_picks) {
      *this = {};
    } else if (on_trial_) {
      end_trial(tick.picks);
    } else if ((!shares_ || tick.steals >= many_steals) && ++ticks_ >= ticks_between_trials_) {
      on_trial_ = true;
      picks_before_trial_ = tick.picks;
    }
  }

 private:
  static constexpr std::uint64_t many_picks = 1000;
  static constexpr std::uint64_t many_steals = 8;
  static constexpr unsigned most_ticks_between_trials = 32;

  void end_trial(std::uint64_t picks) noexcept {
    const auto [shared, kept] = shares_ ? std::pair{picks_before_trial_, picks} : std::pair{picks, picks_before_trial_};
    const bool shares = shared >= kept;
    ticks_between_trials_ = shares == shares_ ? std::min(2 * ticks_between_trials_, most_ticks_between_trials) : 2;
    shares_ = shares;
    on_trial_ = false;
    ticks_ = 0;
  }

  bool shares_ = true;
  bool on_trial_ = false;
  unsigned ticks_ = 0;
  unsigned ticks_between_trials_ = 1;
  std::uint64_t picks_before_trial_ = 0;
};

}  // namespace errand::detail
