#pragma once

#include <cstdint>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "context/context.hpp"
#include "context/fiber_pool.hpp"
#include "context/signal_stack.hpp"
#include "scheduler/idle_workers.hpp"
#include "scheduler/run_queue.hpp"
#include "scheduler/search_pacing.hpp"
#include "scheduler/task.hpp"
#include "scheduler/timeouts.hpp"
#include "support/scrutiny.hpp"

namespace errand::detail {

// A thread that runs tasks.
//
// A task that parks picks its successor and switches straight to it. The worker's own context, "home", runs only
// between turns of a few dozen tasks, or when there is something slow to do: ring alarms, poll for I/O, take injected
// tasks, get a stack, steal, sleep.
//
// Plain members belong to the worker's thread. The atomics are advice exchanged with thieves and the watchdog: they
// publish no other data and a stale value only delays, so they are relaxed.
class Worker : private Carrier {
 public:
  // Makes the calling thread the worker, for as long as it lives.
  class Shift {
   public:
    explicit Shift(Worker& worker) noexcept;
    ~Shift();

   private:
    SignalStack signal_stack_;
  };

  Worker(Scheduler& scheduler, FiberPool& fibers, unsigned index);
  ~Worker();

  // The calling thread's worker, or null. A wait may change the thread, so ask again after one.
  static Worker* current() noexcept;
  // The same without a call. Only for a function that is never inlined, and before it has switched stacks.
  [[gnu::always_inline]] static Worker* current_on_entry() noexcept { return this_worker; }
  static void set_current(Worker* worker) noexcept;
  // The entry point of every fiber.
  [[noreturn]] static void run_tasks(Carrier& carrier);

  // For the worker's own thread.

  Scheduler& scheduler() const noexcept { return scheduler_; }
  unsigned index() const noexcept { return index_; }
  // Other threads may ask too, for a hint.
  Task* task() const noexcept { return task_.load(relaxed); }
  // The task is about to be recycled or to run elsewhere, though its run() has yet to return.
  void forget_task() noexcept { task_.store(nullptr, relaxed); }
  Fiber* fiber() noexcept { return &running() == &home() ? nullptr : &running_fiber(); }

  void push_woken(Task& task) noexcept {
    __builtin_prefetch(task.fiber);
    if (!offer_next(task)) list_woken(task);
  }
  void push_fresh(Task& task) noexcept;

  // Suspends the running task, whose lock the caller holds and gives up, until it is woken or `until` comes.
  void park(Task& task, Instant until) noexcept {
    mark_parked(task, until);
    task.fiber = &running_fiber();
    switch_to(context_for(pick<&RunQueue::hand_off>()));
  }
  // The same for a task that needs no stack meanwhile. Its run() must return at once, and is called again on waking.
  void park_without_stack(Task& task, Instant until) noexcept {
    mark_parked(task, until);
    forget_task();
  }
  // Suspends the running task and puts it at the back of the queue.
  void yield(Task& task) noexcept;
  // The running task carries on with whatever `fiber` does, until that moves it back.
  void move_task_to(Fiber& fiber) noexcept {
    incoming_ = task();
    switch_to(fiber);
  }
  // Whether a task that could carry on should yield instead.
  bool time_slice_is_over() const noexcept { return turn_ends_at_.load(relaxed) == 0; }

  // For a thread that the scheduler did not start. It either works until the scheduler stops, or, during a Shift, takes
  // tasks from the queue itself and runs each until it next waits.
  void work() noexcept;
  void run_once(Task& task) noexcept;

  // For the scheduler and its watchdog.

  void start();
  void join() noexcept;
  void ring() noexcept;
  // Asks a spare worker to hand on its tasks and end its thread.
  void dismiss() noexcept;
  bool on_duty() const noexcept { return duty_.load(relaxed) == Duty::on; }
  bool has_thread() const noexcept { return duty_.load(relaxed) != Duty::off; }

  // It comes home when its task next parks.
  void end_turn() noexcept {
    if (!time_slice_is_over()) turn_ends_at_.store(1, relaxed);
  }
  // It does at the next wait, even if that need not park.
  void end_time_slice() noexcept { turn_ends_at_.store(0, relaxed); }
  std::uint64_t picks() const noexcept { return picks_.load(relaxed); }
  bool busy() const noexcept { return busy_.load(relaxed); }
  std::uint64_t steals() const noexcept { return steals_.load(relaxed); }
  Instant::duration busy_time() const noexcept { return busy_time_.load(relaxed); }
  void add_busy_time(Instant::duration time) noexcept { busy_time_.store(busy_time() + time, relaxed); }
  // Other workers take over the tasks of a stalled one, even if they have their own.
  void set_stalled(bool stalled) noexcept { stalled_.store(stalled, relaxed); }
  // An eager worker calls for help even for the task in its slot.
  void set_eager(bool eager) noexcept { eager_.store(eager, relaxed); }
  RunQueue& queue() noexcept { return queue_; }
  Instant next_alarm() const noexcept { return timeouts_.earliest(); }
  void fire_timeouts(Instant now) noexcept;

 private:
  friend struct DebuggerMap;
  enum class Duty : std::uint8_t { off, on, dismissed };

  bool offer_next(Task& task) noexcept {
    if (!queue_.offer_next(task)) return false;
    if (eager_.load(relaxed)) [[unlikely]] {
      call_for_help();
    }
    return true;
  }
  void list_woken(Task& task) noexcept;
  void call_for_help() noexcept;

  void mark_parked(Task& task, Instant until) noexcept {
    timeouts_.ring_by(task, until);
    task.parked = true;
    lock_to_release_ = &task.lock;
  }
  void release_parked() noexcept {
    if (lock_to_release_ != nullptr) std::exchange(lock_to_release_, nullptr)->unlock();
  }
  Fiber& running_fiber() const noexcept { return static_cast<Fiber&>(running()); }

  // Null at the end of a turn, too.
  template <Task* (RunQueue::*Take)() noexcept>
  Task* pick() noexcept {
    const std::uint64_t count = picks() + 1;
    picks_.store(count, relaxed);
    return count < turn_ends_at_.load(relaxed) ? (queue_.*Take)() : nullptr;
  }
  // Home, if there is no task or no fiber at hand for it.
  Context& context_for(Task* task) noexcept {
    incoming_ = task;
    if (task == nullptr) return home();
    Fiber* const fiber =
        task->fiber != nullptr ? std::exchange(task->fiber, nullptr) : fibers_.take_cached(task->stack_class);
    return fiber != nullptr ? *fiber : home();
  }
  Worker& switch_to(Context& next) noexcept { return land(Carrier::switch_to(next)); }
  static Worker& land(Carrier& carrier) noexcept {
    auto& worker = static_cast<Worker&>(carrier);
    worker.release_parked();
    worker.take_up(worker.incoming_);
    return worker;
  }
  void take_up(Task* task) noexcept {
    task_.store(task, relaxed);
    if (Scrutiny::exists()) trace_switch();
  }
  [[gnu::cold]] void trace_switch() noexcept;

  // At home: worker.cpp.
  Task* enter(Task& task) noexcept;
  Task* next_task() noexcept;
  void begin_turn() noexcept;
  void gather_due_work() noexcept;
  bool poll(Instant::duration interval) noexcept;
  void hand_over_everything() noexcept;

  // Out of work: search.cpp.
  Task* wait_for_work() noexcept;
  Task* search() noexcept;
  bool steal(bool patiently) noexcept;
  bool steal_from(Worker& victim, bool patiently) noexcept;
  void relieve_stalled_workers() noexcept;
  void count_steal() noexcept { steals_.store(steals() + 1, relaxed); }
  bool should_leave() const noexcept;

  static constinit thread_local Worker* this_worker;

  Scheduler& scheduler_;
  Atomic<Task*> task_{nullptr};
  Task* incoming_ = nullptr;
  SpinLock* lock_to_release_ = nullptr;
  Atomic<std::uint64_t> picks_{0};
  Atomic<std::uint64_t> turn_ends_at_{0};
  Atomic<bool> eager_{false};
  RunQueue queue_;
  Timeouts timeouts_;
  FiberCache fibers_;

  Task* yielded_ = nullptr;
  std::uint64_t promoted_at_ = 0;
  std::uint64_t may_poll_at_ = 0;
  unsigned index_;
  unsigned last_victim_;
  // What the last look found at each other worker that had tasks queued: the counters that move if it gets on with
  // them.
  struct Sighting {
    std::uint64_t picks;
    std::optional<std::uint64_t> times_emptied;  // If its lists were not empty.
  };
  std::vector<std::optional<Sighting>> sightings_;
  bool declined_work_ = false;
  SearchPacing pacing_;

  Atomic<bool> busy_{false};
  Atomic<bool> stalled_{false};
  Atomic<Duty> duty_{Duty::off};
  Atomic<std::uint64_t> steals_{0};
  Atomic<Instant::duration> busy_time_{};
  IdleWorkers::Sleeper sleeper_;
  std::thread thread_;
};

}  // namespace errand::detail
