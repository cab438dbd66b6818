#include "simulation/simulation.hpp"

#include <algorithm>
#include <errand/links.hpp>

#include "inspect/process_tree.hpp"
#include "process/current.hpp"
#include "process/root.hpp"

namespace errand::detail {
namespace {

// Steps take no time, unless there are so many in a row that some process may be busy until a timeout. They then take
// about as long as on a real thread, and much later ever longer, so that a long sleep ends within max_steps.
std::chrono::nanoseconds length_of_step(std::uint64_t steps_without_rest) noexcept {
  constexpr std::uint64_t timeless = 10'000;
  constexpr std::uint64_t even = 5'000'000;
  if (steps_without_rest <= timeless) return {};
  const std::uint64_t doublings = (std::max(steps_without_rest, even) - even) / 200'000;
  return std::chrono::nanoseconds{std::int64_t{100} << std::min<std::uint64_t>(doublings, 20)};
}

// A pause is as likely to be struck by a kill as this many steps.
constexpr std::uint64_t steps_per_pause = 16;

// From here on a TimeLimit reads a time point as "never".
constexpr Instant end_of_time{std::chrono::years{100}};

std::uint64_t next_run_bits() noexcept {
  static constinit Atomic<std::uint64_t> runs{0};
  return simulated_bit | runs.fetch_add(1, relaxed) << 32;
}

std::unique_ptr<System> make_system(Options options, const System::Host& host) {
  options.workers = 1;
  return std::make_unique<System>(std::move(options), &host);
}

}  // namespace

Simulation::Simulation(std::uint64_t seed, const SimulationOptions& options, FiberPool& fibers,
                       std::ostream* live_trace)
    : max_steps_(options.max_steps),
      cast_(next_run_bits()),
      timetable_(seed),
      saboteur_(cast_, timetable_, options.kills),
      journal_(cast_, live_trace),
      system_(make_system(options.runtime, {fibers, this})),
      worker_(system_->scheduler.worker(0)) {
  last_ref = cast_.pid_of(0).bits();
  set_system_of_thread(system_.get());
}

Simulation::~Simulation() { set_system_of_thread(nullptr); }

void Simulation::run(BodyPtr body) {
  const Worker::Shift shift{worker_};
  Root root{*system_, std::move(body), true};
  std::optional<std::string> stuck;
  std::optional<std::string> stuck_in_stop;
  try {
    stuck = run_until([&] { return cast_[1].record == nullptr || misuse != nullptr; });
    recording_ = false;
    saboteur_.give_up();
    system_->begin_stop();
    stuck_in_stop = run_until([&] { return living_ == 0; });
  } catch (const std::bad_alloc&) {
    abandon_survivors();
    throw;
  }
  abandon_survivors();

  if (misuse != nullptr) throw std::logic_error{std::string{"errand: the program cannot be simulated: "} + misuse};
  if (stuck) throw Deadlock{"errand: " + *stuck};
  root.await();
  if (stuck_in_stop) throw Deadlock{"errand: the root has ended, but others cannot be stopped; " + *stuck_in_stop};
}

// Those that wait uninterruptibly cannot be unwound. Their frames may point anywhere, so the system is never freed.
void Simulation::abandon_survivors() noexcept {
  if (living_ == 0) return;
  recording_ = false;
  for (Serial serial = 1; serial <= cast_.size(); ++serial) {
    if (Process* survivor = cast_[serial].record) end_without_unwinding(*survivor);
  }
  std::ignore = system_.release();
}

template <class Done>
std::optional<std::string> Simulation::run_until(Done done) {
  for (std::uint64_t steps = 0; !done(); ++steps) {
    if (const Serial victim = saboteur_.next_victim(1)) kill_child(victim);
    const bool can_move = insist([&] { return find_next_move(); });
    if (!can_move || steps == max_steps_) {
      return (can_move ? "no end after max_steps = " + std::to_string(steps) : "deadlock: nothing can run") + ":\n" +
             process_tree();
    }
    const Timetable::Move move = timetable_.take();
    move.sender == 0 ? run_process(move.process) : network_.land_one(move.sender, move.process);
  }
  return std::nullopt;
}

bool Simulation::find_next_move() {
  if (const auto length = length_of_step(++steps_without_rest_); length.count() != 0) {
    now = std::clamp(worker_.next_alarm(), now, std::min(now + length, end_of_time));
    worker_.fire_timeouts(now);
  }
  for (list_runnable(); timetable_.empty(); list_runnable()) {
    if (worker_.next_alarm() >= end_of_time) return false;
    steps_without_rest_ = 0;
    const Instant::duration pause = std::max(now, worker_.next_alarm()) - now;
    if (const Serial victim = pause.count() != 0 ? saboteur_.next_victim(steps_per_pause) : 0) {
      now += Instant::duration{timetable_.below(static_cast<std::uint64_t>(pause.count()))};
      kill_child(victim);
    } else {
      worker_.fire_timeouts(now += pause);
    }
  }
  return true;
}

// By birth, since the order in which they were woken may follow from addresses.
void Simulation::list_runnable() {
  runnable_.reserve(living_);
  while (Task* task = worker_.queue().pop()) runnable_.push_back(cast_.serial_of(static_cast<Process*>(task)->id));
  std::ranges::sort(runnable_, std::greater{});
  for (; !runnable_.empty(); runnable_.pop_back()) timetable_.add({runnable_.back()}, paces_[runnable_.back() - 1]);
}

void Simulation::run_process(Serial serial) noexcept {
  running_ = serial;
  worker_.run_once(*cast_[serial].record);
  running_ = 0;
  // Which types share a bit depends on the order in which the program first used them, so every type wakes a receive.
  if (Process* process = cast_[serial].record; process != nullptr && process->wake_on != 0) {
    process->wake_on = ~std::uint64_t{0};
  }
}

void Simulation::kill_child(Serial victim) noexcept {
  note(Kind::is_killed, victim, {}, nullptr);
  kill(cast_.pid_of(victim));
}

}  // namespace errand::detail
