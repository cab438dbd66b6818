#include "process/timer_holder.hpp"

#include <algorithm>
#include <errand/process.hpp>

#include "process/newborn.hpp"
#include "process/running_systems.hpp"
#include "process/system.hpp"

namespace errand::detail {

Pid TimerHolder::pid() {
  if (const Pid known = pid_.load(acquire)) return known;
  const RunningSystems running;
  return spawn_if_needed();
}

std::optional<Pid> TimerHolder::for_thread(const std::function<System*()>& choose) {
  const RunningSystems running;
  System* system = choose();
  if (system == nullptr && running.list.size() > 1) return std::nullopt;
  if (system == nullptr && !running.list.empty()) system = running.list.front();
  return std::ranges::count(running.list, system) != 0 ? system->timer_holder.spawn_if_needed() : Pid{};
}

Pid TimerHolder::spawn_if_needed() {
  if (!pid_.load(relaxed)) {
    Newborn holder{system_, {.label = "errand timers"}, make_body([] { sleep_until(never, CallSite::unknown()); })};
    holder.forward_timers();
    pid_.store(holder.start(), release);
  }
  return pid_.load(relaxed);
}

}  // namespace errand::detail
