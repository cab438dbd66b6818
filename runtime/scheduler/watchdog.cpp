#include "scheduler/watchdog.hpp"

#include <exception>
#include <utility>

#include "memory/pages.hpp"
#include "support/memory_reserve.hpp"
#include "support/thread.hpp"

namespace errand::detail {
namespace {

constexpr std::chrono::milliseconds tick_length{1};
constexpr unsigned ticks_before_spare = 2;
constexpr unsigned longest_slice_in_ticks = 8;
constexpr unsigned ticks_before_dismissal = 10;

// Below this rate a task runs for tens of microseconds at a time, and waking a helper costs less than waiting for it.
constexpr std::uint64_t slow_picks_per_tick = 100;
constexpr unsigned ticks_of_eagerness = 20;

}  // namespace

Watchdog::Watchdog(Scheduler& scheduler, Listener& listener)
    : scheduler_(scheduler), listener_(listener), thread_(start_thread("errand-watchdog", [this] { watch(); })) {}

Watchdog::~Watchdog() {
  stopped_.store(true, relaxed);
  scheduler_.idle().watcher_bell().ring();
  thread_.join();
}

void Watchdog::watch() noexcept {
  while (tick_until_all_sleep()) scheduler_.idle().watcher_bell().wait();
}

bool Watchdog::tick_until_all_sleep() noexcept {
  SlabKeeper slabs;
  while (!stopped_.load(relaxed)) {
    const Instant start = real_now();
    if (scheduler_.idle().watcher_bell().wait(start + tick_length)) continue;
    const unsigned threads = tick(real_now() - start);
    listener_.on_tick();
    if (!slabs.trim() && !has_spares_ && scheduler_.idle().watch_if_all_asleep(threads)) return true;
  }
  return false;
}

unsigned Watchdog::tick(Instant::duration elapsed) {
  insist([&] { notes_.resize(scheduler_.worker_count()); });
  unsigned threads = 0;
  unsigned available = 0;
  bool stalled_work = false;
  bool neglected_io = false;
  has_spares_ = false;
  for (unsigned index = 0; index < notes_.size(); ++index) {
    Worker& worker = scheduler_.worker(index);
    neglected_io |= examine(worker, notes_[index], elapsed) && scheduler_.poller().is_free();
    if (!worker.has_thread()) continue;
    ++threads;
    if (is_available(worker)) ++available;
    has_spares_ |= scheduler_.is_spare(worker);
    stalled_work |= notes_[index].stalled_ticks > 0 && (worker.queue().has_next() || worker.queue().has_listed());
  }

  end_turns();
  review_stealing(elapsed);
  scheduler_.set_stalled_work(stalled_work);
  if (stalled_work || neglected_io) scheduler_.idle().notify();
  if (available == 0 && (stalled_work || neglected_io || scheduler_.injected().has_listed())) start_spare();
  surplus_ticks_ = has_spares_ && available > 1 ? surplus_ticks_ + 1 : 0;
  if (surplus_ticks_ >= ticks_before_dismissal) dismiss_spares(available - 1);
  return threads;
}

bool Watchdog::examine(Worker& worker, Notes& notes, Instant::duration elapsed) noexcept {
  const std::uint64_t picks = worker.picks();
  const std::uint64_t progress = picks - std::exchange(notes.picks, picks);
  const bool busy = worker.busy();
  if (busy) worker.add_busy_time(elapsed);
  const bool stalled = busy && progress == 0;
  notes.stalled_ticks = stalled ? notes.stalled_ticks + 1 : 0;
  worker.set_stalled(stalled);
  if (stalled) worker.fire_timeouts(clock_now());
  if (Task* task = stalled && worker.time_slice_is_over() ? worker.task() : nullptr)
    listener_.on_stall(*task, notes.stalled_ticks * tick_length);

  if (progress < slow_picks_per_tick && worker.queue().has_next()) {
    notes.eager_ticks = ticks_of_eagerness;
  } else if (notes.eager_ticks > 0) {
    --notes.eager_ticks;
  }
  worker.set_eager(notes.eager_ticks > 0);
  return busy && progress < slow_picks_per_tick;
}

// A receiver that was cut short would fall behind its senders, which never wait. So it goes on while some other worker
// can take over its queue.
void Watchdog::end_turns() noexcept {
  bool all_are_stalled = true;
  for (unsigned index = 0; index < notes_.size(); ++index) {
    all_are_stalled &= !scheduler_.worker(index).on_duty() || notes_[index].stalled_ticks > 0;
  }
  const Instant now = clock_now();
  for (unsigned index = 0; index < notes_.size(); ++index) {
    Worker& worker = scheduler_.worker(index);
    const bool is_overdue = notes_[index].stalled_ticks >= longest_slice_in_ticks || worker.next_alarm() <= now;
    all_are_stalled || is_overdue ? worker.end_time_slice() : worker.end_turn();
  }
}

void Watchdog::review_stealing(Instant::duration elapsed) noexcept {
  const StealPolicy::Tick before = std::exchange(totals_, {});
  for (unsigned index = 0; index < notes_.size(); ++index) {
    totals_.picks += notes_[index].picks;
    totals_.steals += scheduler_.worker(index).steals();
  }
  const auto per_tick = [&](std::uint64_t count) -> std::uint64_t { return count * tick_length / elapsed; };
  steal_policy_.note({per_tick(totals_.picks - before.picks), per_tick(totals_.steals - before.steals)});
  scheduler_.share_short_tasks(steal_policy_.shares_short_tasks());
}

bool Watchdog::is_available(const Worker& worker) const noexcept {
  return worker.on_duty() && notes_[worker.index()].stalled_ticks < ticks_before_spare;
}

void Watchdog::start_spare() {
  try {
    scheduler_.start_spare();
    has_spares_ = true;
    complained_ = false;
  } catch (const std::exception& error) {
    if (!std::exchange(complained_, true)) listener_.on_no_spare(error.what());
  }
}

void Watchdog::dismiss_spares(unsigned surplus) noexcept {
  for (unsigned index = 0; index < notes_.size() && surplus > 0; ++index) {
    Worker& worker = scheduler_.worker(index);
    if (!scheduler_.is_spare(worker) || !is_available(worker)) continue;
    worker.dismiss();
    --surplus;
  }
}

}  // namespace errand::detail
