#pragma once

#include "process/process.hpp"
#include "support/futex.hpp"

namespace errand::detail {

// A process whose outcome a thread awaits. It must not be destroyed before the process has ended.
//
// States: running, ended. The bell publishes the ending.
class Root final : private ExitObserver {
 public:
  // The processes that a `last` root takes down with it are not logged.
  Root(System& system, BodyPtr body, bool last);

  Pid pid() const noexcept { return pid_; }
  // Blocks the thread until the process has ended, and throws as Runtime::run does.
  void await();

 private:
  void on_exit(Pid /*pid*/, const Ending& ending) noexcept override {
    ending_ = ending;
    ended_.ring();
  }

  Pid pid_;
  Ending ending_;
  Bell ended_;
};

}  // namespace errand::detail
