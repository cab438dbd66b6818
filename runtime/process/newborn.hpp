#pragma once

#include <errand/spawn.hpp>

#include "process/process.hpp"

namespace errand::detail {

struct ChildReady {
  using InternalMessage = void;
  Pid pid;
};

// A process that exists, and can be linked to, but has not been let run. If start() is never reached, it ends without
// running its body.
class Newborn {
 public:
  // Throws SpawnError or std::invalid_argument.
  Newborn(System& system, const SpawnOptions& options, BodyPtr body);
  Newborn(const Newborn&) = delete;
  Newborn& operator=(const Newborn&) = delete;
  ~Newborn();

  Pid pid() const noexcept { return process_->id; }
  void observe(ExitObserver& observer) noexcept { process_->observer = &observer; }
  void leave_report_to_parent() noexcept { process_->failure_is_reported = true; }
  // The parent gets a ChildReady message.
  void announce(Process::Readiness when) noexcept { process_->readiness = when; }
  Pid start() noexcept;

 private:
  Process* process_;
};

}  // namespace errand::detail
