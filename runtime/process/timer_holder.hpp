#pragma once

#include <errand/pid.hpp>
#include <functional>
#include <optional>

#include "support/atomic.hpp"

namespace errand::detail {

class System;

// A runtime's process for delayed messages whose receiver is not known until they are due. It only sleeps: its waits
// bring its agenda up to date like anyone's, which passes them on. It is spawned on first use.
//
// Each spawn holds the list of running runtimes, so a thread never spawns into one that is stopping.
class TimerHolder {
 public:
  explicit TimerHolder(System& system) noexcept : system_(system) {}

  // For the runtime's own processes. Throws SpawnError.
  Pid pid();
  bool is(Pid pid) const noexcept { return pid == pid_.load(relaxed); }
  // That of the runtime that `choose` returns, or else of the only one. A default Pid if that is not running, and
  // nothing if there are several.
  static std::optional<Pid> for_thread(const std::function<System*()>& choose);

 private:
  Pid spawn_if_needed();

  System& system_;
  Atomic<Pid> pid_{};
};

}  // namespace errand::detail
