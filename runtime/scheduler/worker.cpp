#include "scheduler/worker.hpp"

#include <algorithm>
#include <exception>

#include "scheduler/scheduler.hpp"
#include "support/thread.hpp"
#include "trace/recorder.hpp"

namespace errand::detail {
namespace {

constexpr std::uint64_t picks_per_turn = 64;
constexpr std::uint64_t picks_per_promotion = 2048;
constexpr int injected_per_turn = 32;
constexpr std::chrono::microseconds poll_interval_when_busy{20};

}  // namespace

constinit thread_local Worker* Worker::this_worker = nullptr;

// Opaque even to link-time optimisation, or the thread's address would be kept across a switch.
[[gnu::noinline]] Worker* Worker::current() noexcept {
  asm volatile("");
  return this_worker;
}

void Worker::set_current(Worker* worker) noexcept { this_worker = worker; }

Worker::Worker(Scheduler& scheduler, FiberPool& fibers, unsigned index)
    : scheduler_(scheduler), fibers_(fibers, index), index_(index), last_victim_(index) {}

Worker::~Worker() { join(); }

void Worker::start() {
  join();
  duty_.store(Duty::on, relaxed);
  if (!scheduler_.has_own_threads()) return;
  try {
    thread_ = start_thread("errand-worker", [this] { work(); });
  } catch (...) {
    duty_.store(Duty::off, relaxed);
    throw;
  }
}

void Worker::join() noexcept {
  if (thread_.joinable()) thread_.join();
}

void Worker::ring() noexcept { scheduler_.poller().ring(sleeper_.bell); }

void Worker::dismiss() noexcept {
  Duty expected = Duty::on;
  if (duty_.compare_exchange(expected, Duty::dismissed, relaxed)) ring();
}

void Worker::push_fresh(Task& task) noexcept {
  if (offer_next(task)) return;
  queue_.push_fresh(task);
  call_for_help();
}

void Worker::list_woken(Task& task) noexcept {
  queue_.push_woken(task);
  call_for_help();
}

void Worker::call_for_help() noexcept { scheduler_.idle().notify(); }

void Worker::yield(Task& task) noexcept {
  task.fiber = &running_fiber();
  yielded_ = &task;
  switch_to(context_for(nullptr));
}

void Worker::fire_timeouts(Instant now) noexcept {
  while (Task* task = timeouts_.fire_one(now)) schedule(*task);
}

void Worker::run_tasks(Carrier& carrier) {
  Worker* worker = &land(carrier);
  Fiber& fiber = worker->running_fiber();
  for (;;) {
    worker->reset_float_mode();  // It travels with the fiber, and must not pass from one task to the next.
    worker->task()->run();
    worker = current();
    const bool has_parked = worker->lock_to_release_ != nullptr;
    Task* const next = has_parked ? worker->pick<&RunQueue::hand_off>() : worker->pick<&RunQueue::pop>();
    worker->release_parked();
    if (next != nullptr && next->fiber == nullptr && next->stack_class == fiber.stack_class) {
      worker->take_up(next);
      continue;
    }
    Context& context = worker->context_for(next);
    worker->fibers_.put(fiber);
    worker = &worker->switch_to(context);
  }
}

void Worker::trace_switch() noexcept {
  if (!is_tracing()) return;
  fiber() != nullptr ? task()->note_run() : record({TraceEvent::Kind::rests});
}

Worker::Shift::Shift(Worker& worker) noexcept {
  worker.adopt_thread();
  set_current(&worker);
}

Worker::Shift::~Shift() {
  current()->fibers_.flush();
  set_current(nullptr);
}

void Worker::work() noexcept {
  busy_.store(true, relaxed);
  for (const Shift shift{*this}; Task* task = next_task();) {
    while (task != nullptr) task = enter(*task);
  }
  hand_over_everything();
  busy_.store(false, relaxed);
  duty_.store(Duty::off, relaxed);
}

// With no turn begun, the time slice is always over, so the task comes home at its first wait.
void Worker::run_once(Task& task) noexcept {
  enter(task);
  if (yielded_ != nullptr) queue_.push_woken(*std::exchange(yielded_, nullptr));
}

// Returns when some task comes home, with the task that it picked but could not start, if any.
Task* Worker::enter(Task& task) noexcept {
  try {
    if (task.fiber == nullptr) task.fiber = &fibers_.take(task.stack_class);
  } catch (const std::exception& error) {
    task_.store(&task, relaxed);
    task.fail_to_run(error.what());
    forget_task();
    release_parked();
    return nullptr;
  }
  switch_to(context_for(&task));
  Task* const unstarted = this->task();
  forget_task();
  return unstarted;
}

Task* Worker::next_task() noexcept {
  begin_turn();
  if (!on_duty()) return nullptr;
  Task* const task = queue_.pop();
  if (task == nullptr) return wait_for_work();
  if (queue_.has_listed()) call_for_help();
  return task;
}

void Worker::begin_turn() noexcept {
  const std::uint64_t count = picks() + 1;
  picks_.store(count, relaxed);
  if (queue_.has_listed() || scheduler_.injected().has_listed()) queue_.demote_next();
  if (turn_ends_at_.load(relaxed) <= 1 || count - promoted_at_ >= picks_per_promotion) {
    promoted_at_ = count;
    queue_.promote_oldest_fresh();
  }
  turn_ends_at_.store(count + picks_per_turn, relaxed);
  const bool lists_go_first = queue_.promote_if_passed_over();
  if (count >= may_poll_at_) poll(poll_interval_when_busy);
  gather_due_work();
  relieve_stalled_workers();
  if (!lists_go_first) queue_.note_passing_over();
  if (yielded_ != nullptr) queue_.push_woken(*std::exchange(yielded_, nullptr));
}

void Worker::gather_due_work() noexcept {
  if (next_alarm() != never) fire_timeouts(clock_now());
  for (int taken = 0; taken < injected_per_turn; ++taken) {
    Task* const task = scheduler_.injected().pop_listed();
    if (task == nullptr) break;
    push_woken(*task);
  }
}

// It runs as many tasks as one poll woke before the next. Otherwise the queue would fill up with every socket that is
// ready, and each would have left the caches by its turn.
bool Worker::poll(Instant::duration interval) noexcept {
  Poller& poller = scheduler_.poller();
  if (!poller.is_free()) return false;
  const std::size_t before = queue_.listed();
  if (!poller.poll(interval)) return false;
  may_poll_at_ = picks() + std::max(queue_.listed(), before) - before;
  return true;
}

// Tasks woken before their time park again, and so move their alarms to another worker.
void Worker::hand_over_everything() noexcept {
  while (Task* task = queue_.pop()) scheduler_.inject(*task);
  fire_timeouts(never);
  scheduler_.poller().leave_for_good();
}

}  // namespace errand::detail
