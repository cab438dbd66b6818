#include "process/newborn.hpp"

#include <errand/links.hpp>
#include <errand/process.hpp>
#include <mutex>
#include <system_error>

#include "process/current.hpp"
#include "process/delivery.hpp"
#include "process/system.hpp"
#include "support/memory_reserve.hpp"

namespace errand::detail {
namespace {

Scheduler& start_own_thread(System& system) {
  try {
    return system.pinned.start();
  } catch (const std::system_error& error) {
    throw SpawnError{std::string{"errand::spawn: a pinned process "} + error.what()};
  }
}

}  // namespace

Newborn::Newborn(System& system, const SpawnOptions& options, BodyPtr body, std::shared_ptr<Limits> limits) {
  check_spawn_options(options);
  refill_memory_reserve();
  const bool pinned = options.pinned && system.scheduler.has_own_threads();
  if (!limits) limits = Limits::of(options);
  std::unique_ptr<Gate> gate = limits ? std::make_unique<Gate>() : nullptr;
  if (gate) gate->limits = std::move(limits);
  const Worker* const worker = Worker::current();
  const unsigned shard = worker != nullptr ? worker->index() : 0;
  Process& process = system.table.take(shard);
  try {
    if (!options.label.empty()) process.label = std::make_unique<const std::string>(options.label);
    process.scheduler = pinned ? &start_own_thread(system) : &system.scheduler;
  } catch (...) {
    process.label.reset();
    system.table.release(process, shard);
    throw;
  }

  const auto* const parent = worker != nullptr ? static_cast<const Process*>(worker->task()) : nullptr;
  process.parent = parent != nullptr ? parent->id : Pid{};
  process.pinned = pinned;
  process.is_starting_tree = false;
  process.warns_if_clogged = gate != nullptr;
  process.failure_is_reported = false;
  process.readiness = Process::Readiness::not_awaited;
  process.stack_size =
      static_cast<std::uint32_t>(options.stack_size != 0 ? options.stack_size : system.options.stack_size);
  process.stack_class = stack_class_of(process.stack_size);
  process.body = std::move(body);
  process_ = &process;

  const std::lock_guard guard{process.lock};
  process.id = make_pid(slot_of(process.id), generation_of(process.id) + 1);
  if (system.simulator != nullptr) process.id = system.simulator->enrol(process);
  process.phase = gate ? Process::Phase::gated : Process::Phase::open;
  process.gate = std::move(gate);
  process.waiting_at = CallSite::unknown();
  process.supervised = process.warned_of_hold = process.warned_of_mailbox = false;
  process.arrivals_at_birth = process.arrivals_so_far();
  process.departures.store(process.arrivals, relaxed);
  process.stillborn = system.stopping();
  if (process.stillborn) system.await_at_shutdown(process);
}

Newborn::~Newborn() {
  if (process_ == nullptr) return;
  process_->stillborn = true;
  start();
}

void Newborn::supervise(Process::Readiness when) noexcept {
  leave_report_to_parent();
  process_->readiness = when;
  const Locked process{*process_};
  process->supervised = true;
}

void Newborn::trap_exits() noexcept {
  const Locked process{*process_};
  process->traps_exits = true;
}

void Newborn::forward_timers() {
  const Locked process{*process_};
  process->ensure_gate().forwards = true;
}

Pid Newborn::start() noexcept {
  const Pid started = pid();
  schedule_fresh(*std::exchange(process_, nullptr));
  return started;
}

Pid start(const SpawnOptions& options, BodyPtr body) {
  return Newborn{*require_process("spawn").system, options, std::move(body)}.start();
}

Pid start_linked(const SpawnOptions& options, BodyPtr body) {
  Newborn child{*require_process("spawn_link").system, options, std::move(body)};
  link(child.pid());
  return child.start();
}

MonitoredPid start_monitored(const SpawnOptions& options, BodyPtr body) {
  Newborn child{*require_process("spawn_monitor").system, options, std::move(body)};
  const Ref ref = monitor(child.pid());
  return {child.start(), ref};
}

}  // namespace errand::detail

void errand::ready() {
  using Readiness = detail::Process::Readiness;
  detail::Process& self = detail::require_process("ready");
  if (std::exchange(self.readiness, Readiness::not_awaited) == Readiness::not_awaited) return;
  if (self.system->simulator != nullptr) self.system->simulator->land_all_mail_from_sender();
  detail::post_or_discard(self.parent, detail::make_notice(detail::ChildReady{self.id}));
}
