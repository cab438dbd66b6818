#pragma once

#include <errand/spawn.hpp>

#include "process/notices.hpp"
#include "process/process.hpp"

namespace errand::detail {

// A process that exists, and can be linked to, but has not been let run. If start() is never reached, it ends without
// running its body.
class Newborn {
 public:
  // Throws SpawnError or std::invalid_argument. `limits` stand in for those that the options ask for.
  Newborn(System& system, const SpawnOptions& options, BodyPtr body, std::shared_ptr<Limits> limits = nullptr);
  Newborn(const Newborn&) = delete;
  Newborn& operator=(const Newborn&) = delete;
  ~Newborn();

  Pid pid() const noexcept { return process_->id; }
  void observe(ExitObserver& observer) noexcept { process_->observer = &observer; }
  void leave_report_to_parent() noexcept { process_->failure_is_reported = true; }
  // The parent is its supervisor, and gets a ChildReady message.
  void supervise(Process::Readiness when) noexcept;
  void trap_exits() noexcept;
  // Its delayed messages go to their couriers when due, instead of to its mailbox.
  void forward_timers();
  Pid start() noexcept;

 private:
  Process* process_;
};

}  // namespace errand::detail
