#pragma once

#include <errand/runtime.hpp>
#include <optional>
#include <vector>

#include "context/fiber_pool.hpp"
#include "process/last_words.hpp"
#include "process/locked.hpp"
#include "process/log.hpp"
#include "process/process_table.hpp"
#include "process/tally.hpp"
#include "process/timer_holder.hpp"
#include "process/warnings.hpp"
#include "scheduler/blocking_pool.hpp"
#include "scheduler/pinned_threads.hpp"
#include "scheduler/scheduler.hpp"
#include "scheduler/watchdog.hpp"
#include "support/futex.hpp"
#include "support/visitors.hpp"

namespace errand::detail {

// The inside of a Runtime.
//
// States: running; quiet, once its last root has finished; stopping. Stopping sets the flag and then locks each record,
// and a spawn reads the flag under its record's lock, so every process is either found or sees the flag. Either way it
// is counted in `awaited_`, under that lock. The last decrement acquires the others and rings the bell.
class System {
 public:
  // For a system that starts no threads: the host runs its workers, and ignores `pinned`.
  struct Host {
    FiberPool& fibers;
    Simulator* simulator = nullptr;
  };

  explicit System(Options chosen, const Host* host = nullptr);

  // Ends every process. It must come before destruction.
  void stop() noexcept;
  // Only tells them to end. A host calls this instead, and runs them until they have.
  void begin_stop() noexcept;
  std::vector<Pid> living();
  // Calls `visit` with each record that has had a process, or soon may, locked.
  void for_each_record(auto visit) {
    for (const RecordChunk chunk : insist([&] { return table.chunks(); })) {
      for (Process& record : chunk) {
        Locked locked{record};
        visit(locked);
      }
    }
  }

  // Exits caused by signals are no longer logged.
  void become_quiet() noexcept { quiet_.store(true, relaxed); }
  bool quiet() const noexcept { return quiet_.load(relaxed); }
  bool stopping() const noexcept { return stopping_.load(relaxed); }
  // Needs the process's lock.
  void await_at_shutdown(Process& process) noexcept;
  void awaited_process_ended() noexcept;

  // Destroyed in reverse: the threads end first, and the hooks outlive everyone who might call them.
  Options options;
  Simulator* const simulator;
  Log log;
  Tally tally;
  Warnings warnings{*this};
  struct HookCallers : Visitors {
    ~HookCallers() { wait_until_gone(); }
  } hook_callers;
  ProcessTable table;
  TimerHolder timer_holder{*this};
  bool is_a_probes_own = false;  // Set before its first process. Nobody could look up a name in it.

 private:
  Atomic<bool> quiet_{false};
  Atomic<bool> stopping_{false};
  Atomic<std::size_t> awaited_{1};  // One for the thread that stops the system.
  Bell all_ended_;
  LastWords last_words_;
  FiberPool own_fibers_{&Worker::run_tasks, options.workers};

 public:
  BlockingPool blocking;
  Scheduler scheduler;
  PinnedThreads pinned;

 private:
  std::optional<Watchdog> watchdog_;
};

// Throws std::invalid_argument, naming the option after `context`.
void check_spawn_options(const SpawnOptions& options, std::string_view context = {});

}  // namespace errand::detail
