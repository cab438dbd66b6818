#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <errand/drop_cause.hpp>
#include <errand/pid.hpp>
#include <errand/reason.hpp>
#include <mutex>
#include <string>
#include <vector>

#include "support/atomic.hpp"

namespace errand::detail {

class Process;

// A runtime's count of the events that are rare enough to share a counter. The counters publish nothing, so they are
// relaxed. The list of crashes is under the mutex, and is kept only once someone has asked for it.
class Tally {
 public:
  struct Crash {
    std::chrono::system_clock::time_point time;
    Pid pid;
    std::string label;
    std::string reason;
  };

  void note_drop(DropCause cause) noexcept { drops_[static_cast<std::size_t>(cause)].fetch_add(1, relaxed); }
  // For the process itself.
  void note_crash(const Process& self, const Reason& reason) noexcept;
  void note_restart(Pid incarnation, const std::string& label) noexcept;

  std::uint64_t drops(DropCause cause) const noexcept { return drops_[static_cast<std::size_t>(cause)].load(relaxed); }
  std::uint64_t crashes() const noexcept { return crashes_.load(relaxed); }
  std::uint64_t restarts() const noexcept { return restarts_.load(relaxed); }

  // While one of these lives, every runtime keeps its latest crashes.
  class CrashWatcher {
   public:
    CrashWatcher() noexcept;
    CrashWatcher(const CrashWatcher&) = delete;
    CrashWatcher& operator=(const CrashWatcher&) = delete;
    ~CrashWatcher();
  };
  // Oldest first.
  std::vector<Crash> latest_crashes();

 private:
  alignas(cache_line) std::array<Atomic<std::uint64_t>, 4> drops_{};
  Atomic<std::uint64_t> crashes_{0};
  Atomic<std::uint64_t> restarts_{0};
  std::mutex mutex_;
  std::vector<Crash> latest_;
};

}  // namespace errand::detail
