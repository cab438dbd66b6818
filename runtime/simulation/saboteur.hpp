#pragma once

#include <cstdint>
#include <vector>

#include "simulation/cast.hpp"
#include "simulation/timetable.hpp"

namespace errand::detail {

// Chooses which supervised children a run kills, and when.
class Saboteur {
 public:
  Saboteur(Cast& cast, Timetable& timetable, unsigned kills) noexcept
      : cast_(cast), timetable_(timetable), kills_left_(kills) {}

  // Whether it is supervised is not known until its parent has finished making it.
  void consider(Serial newborn) {
    if (kills_left_ != 0) candidates_.push_back(newborn);
  }
  void give_up() noexcept { kills_left_ = 0; }

  // Asked before each step. Zero for nobody. Only steps with a child to kill are counted.
  Serial next_victim() noexcept {
    if (kills_left_ == 0) return 0;
    const auto is_out = [&](Serial serial) {
      return cast_[serial].record == nullptr || !cast_[serial].record->supervised;
    };
    while (!candidates_.empty() && is_out(candidates_.back())) candidates_.pop_back();
    if (candidates_.empty()) return 0;
    if (steps_to_wait_ > 0) return --steps_to_wait_, 0;

    std::erase_if(candidates_, is_out);
    const Serial victim = candidates_[timetable_.below(candidates_.size())];
    // One that has yet to start is spared, or supervise() would just throw.
    const Process& process = *cast_[victim].record;
    if (process.readiness != Process::Readiness::not_awaited || process.has_alert(Process::doomed)) return 0;
    --kills_left_;
    steps_to_wait_ = draw_steps();
    return victim;
  }

 private:
  // The length of a run is not known beforehand, so each order of magnitude is as likely as the next.
  std::uint64_t draw_steps() noexcept {
    const std::uint64_t magnitude = timetable_.below(14);
    return timetable_.below(std::uint64_t{4} << magnitude);
  }

  Cast& cast_;
  Timetable& timetable_;
  unsigned kills_left_;
  std::uint64_t steps_to_wait_ = draw_steps();
  std::vector<Serial> candidates_;
};

}  // namespace errand::detail
