#pragma once

#include "process/current.hpp"
#include "process/running_systems.hpp"
#include "process/system.hpp"

namespace errand::detail {

// Calls `visit` with each Runtime of the program.
void for_each_system(auto visit) {
  const RunningSystems systems;
  for (System* system : systems.list) visit(*system);
  for (System* system : systems.stopping) visit(*system);
}

// Only with the caller's own, if it has one.
void for_each_visible_system(auto visit) {
  System* const own = current_system();
  own != nullptr ? visit(*own) : for_each_system(visit);
}

}  // namespace errand::detail
