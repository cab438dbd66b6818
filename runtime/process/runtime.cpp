#include <algorithm>
#include <errand/runtime.hpp>
#include <stdexcept>

#include "process/newborn.hpp"
#include "process/root.hpp"
#include "process/running_systems.hpp"
#include "process/system.hpp"

namespace errand {

Runtime::Runtime(Options options) {
  if (detail::VirtualWorld::of_thread() != nullptr) {
    throw std::logic_error{"errand: a simulation cannot start a Runtime; give simulate() what you would give run()"};
  }
  system_ = std::make_unique<detail::System>(std::move(options));
  detail::RunningSystems{}.list.push_back(system_.get());
}

Runtime::~Runtime() {
  {
    const detail::RunningSystems systems;
    systems.stopping.splice(systems.stopping.end(), systems.list, std::ranges::find(systems.list, system_.get()));
  }
  system_->stop();
  detail::RunningSystems{}.stopping.remove(system_.get());
}

unsigned Runtime::workers() const noexcept { return system_->options.workers; }

Pid Runtime::start(const SpawnOptions& options, detail::BodyPtr body) {
  return detail::Newborn{*system_, options, std::move(body)}.start();
}

void Runtime::await_root(detail::BodyPtr body, bool last) { detail::Root{*system_, std::move(body), last}.await(); }

}  // namespace errand
