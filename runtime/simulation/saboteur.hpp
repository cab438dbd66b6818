#pragma once

#include <cstdint>
#include <vector>

#include "simulation/cast.hpp"
#include "simulation/timetable.hpp"

namespace errand::detail {

// Chooses which supervised children a run kills, and when. It counts only the steps at which there is one to kill.
class Saboteur {
 public:
  // Throws std::invalid_argument for too many kills.
  Saboteur(Cast& cast, Timetable& timetable, unsigned kills);

  // Whether it is supervised is not known until its parent has finished making it.
  void consider(Serial newborn) {
    if (!due_at_.empty()) candidates_.push_back(newborn);
  }
  void give_up() noexcept { due_at_.clear(); }

  // The child to kill within the next `steps`, or zero.
  Serial next_victim(std::uint64_t steps) noexcept;

 private:
  bool is_out(Serial serial) const noexcept;
  bool is_spared(Serial serial) const noexcept;

  Cast& cast_;
  Timetable& timetable_;
  std::vector<std::uint64_t> due_at_;  // Latest first.
  std::uint64_t steps_ = 0;
  std::vector<Serial> candidates_;
};

}  // namespace errand::detail
