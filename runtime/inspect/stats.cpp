#include "inspect/stats.hpp"

#include "inspect/visible_systems.hpp"

namespace errand {

// A record's counts run on from one process to the next, so no total falls when a process ends.
void detail::add_stats(System& system, Stats& sum) {
  system.for_each_record([&](const Locked& record) {
    const Pid latest = is_simulated(record->id) ? system.simulator->real_pid_of(record->id) : record->id;
    sum.spawned += generation_of(latest) + 1 - record->first_generation;
    sum.messages += record->arrivals_so_far();
    if (record->phase == Process::Phase::ended) return;
    if (!system.timer_holder.is(record->id)) ++sum.processes;
    sum.queued += record->queued();
    if (record->gate && record->phase != Process::Phase::closing) sum.timers += record->gate->timers;
  });

  const Tally& tally = system.tally;
  sum.drops.full += tally.drops(DropCause::full);
  sum.drops.expired += tally.drops(DropCause::expired);
  sum.drops.unhandled += tally.drops(DropCause::unhandled);
  sum.drops.dead += tally.drops(DropCause::dead);
  sum.crashes += tally.crashes();
  sum.restarts += tally.restarts();

  for (unsigned index = 0; index < system.scheduler.worker_count(); ++index) {
    const Worker& worker = system.scheduler.worker(index);
    sum.steals += worker.steals();
    sum.busy.insert(system.scheduler.is_spare(worker) ? sum.busy.end() : sum.busy.begin() + sum.workers++,
                    worker.busy_time());
  }
}

Stats stats() {
  Stats sum;
  detail::for_each_visible_system([&](detail::System& system) { detail::add_stats(system, sum); });
  return sum;
}

}  // namespace errand
