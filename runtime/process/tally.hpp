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

#include "support/per_cpu.hpp"

namespace errand::detail {

class Process;

// A runtime's count of what goes wrong. The list of crashes is under the mutex, and is kept only once someone has asked
// for it.
class Tally {
 public:
  struct Crash {
    std::chrono::system_clock::time_point time;
    Pid pid;
    std::string label;
    std::string reason;
  };

  void note_drop(DropCause cause) noexcept { counts_.add_one(index_of(cause)); }
  // For the process itself.
  void note_crash(const Process& self, const Reason& reason) noexcept;
  void note_restart(Pid incarnation, const std::string& label) noexcept;

  std::uint64_t drops(DropCause cause) const noexcept { return counts_.total(index_of(cause)); }
  std::uint64_t crashes() const noexcept { return counts_.total(crash); }
  std::uint64_t restarts() const noexcept { return counts_.total(restart); }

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
  enum Event : std::size_t { crash, restart, first_drop, events = first_drop + 4 };
  static std::size_t index_of(DropCause cause) noexcept { return first_drop + static_cast<std::size_t>(cause); }

  ShardedCounts<events> counts_;
  std::mutex mutex_;
  std::vector<Crash> latest_;
};

}  // namespace errand::detail
