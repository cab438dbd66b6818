#include "simulation/saboteur.hpp"

#include <algorithm>
#include <stdexcept>

namespace errand::detail {

// The length of a run is not known beforehand, so the order of magnitude is drawn first. Most tests are short.
Saboteur::Saboteur(Cast& cast, Timetable& timetable, unsigned kills) : cast_(cast), timetable_(timetable) {
  if (kills > 10'000) throw std::invalid_argument{"errand: SimulationOptions::kills must be at most 10000"};
  while (due_at_.size() < kills) {
    const std::uint64_t magnitudes = timetable.below(2) == 0 ? 7 : 18;
    const std::uint64_t magnitude = timetable.below(magnitudes);
    due_at_.push_back(timetable.below(std::uint64_t{8} << magnitude));
  }
  std::ranges::sort(due_at_, std::greater{});
}

Serial Saboteur::next_victim(std::uint64_t steps) noexcept {
  if (due_at_.empty()) return 0;
  while (!candidates_.empty() && is_out(candidates_.back())) candidates_.pop_back();
  if (candidates_.empty()) return 0;
  if (is_spared(candidates_.back()) && steps_ == 0) return 0;  // The first tree is still starting.
  steps_ += steps;
  if (steps_ <= due_at_.back()) return 0;

  std::erase_if(candidates_, [this](Serial serial) { return is_out(serial); });
  const Serial victim = candidates_[timetable_.below(candidates_.size())];
  if (is_spared(victim)) return 0;
  due_at_.pop_back();
  return victim;
}

bool Saboteur::is_out(Serial serial) const noexcept {
  return cast_[serial].record == nullptr || !cast_[serial].record->supervised;
}

// A kill before the tree is up would only make supervise() throw, and hide whatever else the run might find.
bool Saboteur::is_spared(Serial serial) const noexcept {
  const Process* process = cast_[serial].record;
  if (process->has_alert(Process::doomed)) return true;
  for (; process != nullptr && process->supervised; process = cast_[cast_.serial_of(process->parent)].record) {
    if (process->readiness != Process::Readiness::not_awaited) return true;
  }
  return process != nullptr && process->is_starting_tree;
}

}  // namespace errand::detail
