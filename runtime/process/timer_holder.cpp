#include "process/timer_holder.hpp"

#include <algorithm>
#include <errand/process.hpp>
#include <mutex>
#include <vector>

#include "process/newborn.hpp"
#include "process/system.hpp"

namespace errand::detail {
namespace {

constinit std::mutex mutex;

std::vector<System*>& running() {
  static auto* const systems = new std::vector<System*>;  // Never destroyed: a Runtime may be static.
  return *systems;
}

}  // namespace

void TimerHolder::list() {
  const std::lock_guard guard{mutex};
  running().push_back(&system_);
}

void TimerHolder::unlist() noexcept {
  const std::lock_guard guard{mutex};
  std::erase(running(), &system_);
}

Pid TimerHolder::pid() {
  if (const Pid known = pid_.load(acquire)) return known;
  const std::lock_guard guard{mutex};
  return spawn_if_needed();
}

std::optional<Pid> TimerHolder::for_thread(const std::function<System*()>& choose) {
  const std::lock_guard guard{mutex};
  System* system = choose();
  if (system == nullptr && running().size() > 1) return std::nullopt;
  if (system == nullptr && !running().empty()) system = running().front();
  return std::ranges::count(running(), system) != 0 ? system->timer_holder.spawn_if_needed() : Pid{};
}

Pid TimerHolder::spawn_if_needed() {
  if (!pid_.load(relaxed)) {
    Newborn holder{system_, {.label = "errand timers"}, make_body([] { sleep_until(never); })};
    holder.forward_timers();
    pid_.store(holder.start(), release);
  }
  return pid_.load(relaxed);
}

}  // namespace errand::detail
