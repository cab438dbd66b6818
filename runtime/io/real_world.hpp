#pragma once

#include <stdexcept>
#include <string>

#include "support/virtual_world.hpp"

namespace errand::detail {

inline void require_real_world(const char* call) {
  if (VirtualWorld::of_thread() == nullptr) return;
  throw std::logic_error{std::string{"errand::"} + call +
                         " does I/O, which cannot be simulated; let a process stand in for the socket"};
}

}  // namespace errand::detail
