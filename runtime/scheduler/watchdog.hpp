#pragma once

#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

#include "scheduler/scheduler.hpp"
#include "scheduler/steal_policy.hpp"

namespace errand::detail {

// A thread that keeps one task from holding up the others. Every millisecond it ends each worker's turn. A worker
// that has picked no task since the last tick is stalled: the watchdog ends the task's time slice, rings its alarms and
// has the others take its tasks, and if there are no others it starts a spare, which it dismisses once the stall is
// over. I/O that nobody polls meanwhile counts as such a task. It also returns unused memory to the kernel.
//
// States: ticking; dozing, while every worker sleeps; stopped. The notes belong to its thread, and it deals with
// workers only through their advisory atomics and their locks. The bell publishes `stopped_`.
class Watchdog {
 public:
  // Called on the watchdog's thread.
  class Listener {
   public:
    virtual void on_tick() noexcept = 0;
    // At each tick of a stall that has outlasted its time slice.
    virtual void on_stall(Task& task, std::chrono::milliseconds length) noexcept = 0;
    // Once per spell.
    virtual void on_no_spare(const char* why) noexcept = 0;

   protected:
    ~Listener() = default;
  };

  Watchdog(Scheduler& scheduler, Listener& listener);
  ~Watchdog();

 private:
  struct Notes {
    std::uint64_t picks = 0;
    unsigned stalled_ticks = 0;
    unsigned eager_ticks = 0;
  };

  void watch() noexcept;
  // False if it was stopped instead.
  bool tick_until_all_sleep() noexcept;
  // Returns how many workers have threads.
  unsigned tick(Instant::duration elapsed);
  // True if the worker is slow to come home.
  bool examine(Worker& worker, Notes& notes, Instant::duration elapsed) noexcept;
  void end_turns() noexcept;
  void review_stealing(Instant::duration elapsed) noexcept;
  bool is_available(const Worker& worker) const noexcept;
  void start_spare();
  void dismiss_spares(unsigned surplus) noexcept;

  Scheduler& scheduler_;
  Listener& listener_;
  std::vector<Notes> notes_;
  StealPolicy::Tick totals_{};
  StealPolicy steal_policy_;
  unsigned surplus_ticks_ = 0;
  bool complained_ = false;
  bool has_spares_ = false;
  Atomic<bool> stopped_{false};
  std::thread thread_;
};

}  // namespace errand::detail
