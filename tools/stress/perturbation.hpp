#pragma once

#include <cstdint>
#include <thread>

namespace stress {

// Holds up this program's threads at random instructions, until the returned thread is stopped. That opens the windows
// that only an unlucky preemption would, and interrupts system calls too.
std::jthread start_perturbation(std::uint64_t seed);

}  // namespace stress
