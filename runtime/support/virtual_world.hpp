#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace errand::detail {

// What a simulation puts in place of the clock and of the source of Refs, on the thread where it lives. It belongs to
// that thread. The count of them only spares other threads a lookup, so it is relaxed.
class VirtualWorld {
 public:
  VirtualWorld(const VirtualWorld&) = delete;
  VirtualWorld& operator=(const VirtualWorld&) = delete;

  // Null outside a simulation.
  static VirtualWorld* of_thread() noexcept { return count.load(std::memory_order_relaxed) == 0 ? nullptr : look_up(); }

  std::chrono::steady_clock::time_point now;
  std::uint64_t last_ref = 0;

 protected:
  VirtualWorld() noexcept;
  ~VirtualWorld();

 private:
  [[gnu::cold]] static VirtualWorld* look_up() noexcept;

  static inline constinit std::atomic<unsigned> count{0};
};

}  // namespace errand::detail
