#pragma once

#include <cstdint>
#include <errand/pid.hpp>

namespace errand::detail {

// From the top: `simulated_bit`, 9 bits for a node number (always 0), the slot of the process's record, and how many
// processes have had that slot. Generations start at 1, so no process has the default Pid.
inline constexpr int slot_bits = 26;
inline constexpr int generation_bits = 28;
inline constexpr std::uint32_t slot_count = 1U << slot_bits;
inline constexpr std::uint32_t last_generation = (1U << generation_bits) - 1;

constexpr Pid make_pid(std::uint32_t slot, std::uint32_t generation) {
  return Pid::from_bits(std::uint64_t{slot} << generation_bits | generation);
}
constexpr bool is_simulated(Pid pid) { return pid.bits() >= simulated_bit; }
constexpr std::uint64_t node_of(Pid pid) { return pid.bits() >> (slot_bits + generation_bits); }
constexpr std::uint32_t slot_of(Pid pid) { return (pid.bits() >> generation_bits) % slot_count; }
constexpr std::uint32_t generation_of(Pid pid) { return pid.bits() & last_generation; }

}  // namespace errand::detail
