#pragma once

#include <string>
#include <vector>

#include "scheduler/watchdog.hpp"
#include "support/spin_lock.hpp"

namespace errand::detail {

class Process;
class System;

// Logs, once for each, a process that holds its worker for long and a mailbox that has grown long.
//
// A sender finds the second under locks that the log hook might need, so its line waits here, under `lock_`, for the
// watchdog's next tick.
class Warnings final : public Watchdog::Listener {
 public:
  explicit Warnings(System& system) noexcept : system_(system) {}
  ~Warnings() { on_tick(); }

  // Needs the process's lock.
  void check_mailbox(Process& process) noexcept;

 private:
  void on_tick() noexcept override;
  void on_stall(Task& task, std::chrono::milliseconds length) noexcept override;
  void on_no_spare(const char* why) noexcept override;

  System& system_;
  SpinLock lock_;
  std::vector<std::string> waiting_lines_;
};

}  // namespace errand::detail
