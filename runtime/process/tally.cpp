#include "process/tally.hpp"

#include "process/process.hpp"
#include "process/tracing.hpp"
#include "support/memory_reserve.hpp"

namespace errand::detail {
namespace {

constexpr std::size_t most_crashes = 50;
constexpr std::size_t longest_crash_text = 1000;

constinit std::atomic<unsigned> watchers{0};

}  // namespace

Tally::CrashWatcher::CrashWatcher() noexcept { watchers.fetch_add(1, relaxed); }

Tally::CrashWatcher::~CrashWatcher() { watchers.fetch_sub(1, relaxed); }

void Tally::note_crash(const Process& self, const Reason& reason) noexcept {
  counts_.add_one(crash);
  if (watchers.load(relaxed) == 0) return;
  if_memory_allows([&] {
    Crash latest{std::chrono::system_clock::now(), self.id, self.label ? self.label->substr(0, longest_crash_text) : "",
                 to_string(reason).substr(0, longest_crash_text)};
    const std::lock_guard guard{mutex_};
    if (latest_.size() == most_crashes) latest_.erase(latest_.begin());
    latest_.push_back(std::move(latest));
  });
}

void Tally::note_restart(Pid incarnation, const std::string& label) noexcept {
  counts_.add_one(restart);
  trace_restart(incarnation, label);
}

std::vector<Tally::Crash> Tally::latest_crashes() {
  const std::lock_guard guard{mutex_};
  return latest_;
}

}  // namespace errand::detail
