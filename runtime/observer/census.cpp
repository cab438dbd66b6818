#include "observer/census.hpp"

#include <algorithm>

#include "inspect/stats.hpp"
#include "inspect/visible_systems.hpp"
#include "observer/page_state.hpp"

namespace errand::detail {

const Stats& Census::stats() {
  count_if_stale();
  return stats_;
}

const std::string& Census::state() {
  count_if_stale();
  return state_;
}

void Census::count_if_stale() {
  const Instant start = real_now();
  if (start < stale_at_) return;
  Stats stats;
  std::vector<Tally::Crash> crashes;
  for_each_system([&](System& system) {
    add_stats(system, stats);
    std::ranges::move(system.tally.latest_crashes(), std::back_inserter(crashes));
  });
  count_processes(start - counted_at_);
  counted_at_ = start;
  stats_ = std::move(stats);
  state_ = page_state(start, stats_, entries_, std::move(crashes));
  stale_at_ = start + 5 * (real_now() - start);
}

void Census::count_processes(std::chrono::duration<float> elapsed) {
  std::vector<Entry> entries;
  entries.reserve(stats_.processes);
  for_each_system([&](System& system) {
    system.for_each_record([&](const Locked& process) {
      if (process->phase == Process::Phase::ended || system.timer_holder.is(process->id)) return;
      entries.push_back({process->id, process->supervised ? process->parent : Pid{},
                         process->messages() + (process->ties ? process->ties->steps_run : 0), process->queued()});
    });
  });
  std::ranges::sort(entries, {}, &Entry::pid);

  auto before = entries_.begin();
  for (Entry& entry : entries) {
    before = std::ranges::find_if(before, entries_.end(), [&](const Entry& old) { return old.pid >= entry.pid; });
    const std::uint64_t earlier = before != entries_.end() && before->pid == entry.pid ? before->events : 0;
    if (counted_at_ != Instant{}) entry.rate = static_cast<float>(entry.events - earlier) / elapsed.count();
  }
  entries_ = std::move(entries);
}

}  // namespace errand::detail
