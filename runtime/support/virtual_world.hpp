#pragma once

#include <chrono>
#include <cstdint>

#include "support/scrutiny.hpp"

namespace errand::detail {

// What a simulation puts in place of the clock and of the source of Refs, on the thread where it lives. It belongs to
// that thread.
class VirtualWorld {
 public:
  VirtualWorld(const VirtualWorld&) = delete;
  VirtualWorld& operator=(const VirtualWorld&) = delete;

  // Later than any machine's uptime, which tells its times from those of the real clock.
  static constexpr std::chrono::steady_clock::time_point start{std::chrono::years{20}};

  // Null outside a simulation.
  static VirtualWorld* of_thread() noexcept { return Scrutiny::exists() ? look_up() : nullptr; }

  bool has_reached(std::chrono::steady_clock::time_point instant) noexcept;

  std::chrono::steady_clock::time_point now = start;
  std::uint64_t last_ref = 0;
  // What the program did that cannot be simulated. It ends the run.
  const char* misuse = nullptr;

 protected:
  VirtualWorld() noexcept;
  ~VirtualWorld();

 private:
  [[gnu::cold]] static VirtualWorld* look_up() noexcept;

  Scrutiny scrutiny_;
};

}  // namespace errand::detail
