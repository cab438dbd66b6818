#pragma once

#include <sched.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "support/atomic.hpp"

namespace errand::detail {

inline constexpr std::size_t cpu_shards = 64;

// Which part of a divided structure keeps this thread off other cores' cache lines. The thread may move at any moment,
// so each part still needs its own lock or atomics.
inline std::size_t cpu_shard() noexcept { return static_cast<unsigned>(sched_getcpu()) % cpu_shards; }

// A few counts that any thread adds to, and that are seldom read. They publish nothing, so they are relaxed.
template <std::size_t Kinds>
class ShardedCounts {
 public:
  void add_one(std::size_t kind) noexcept { parts_[cpu_shard()].counts[kind].fetch_add(1, relaxed); }

  std::uint64_t total(std::size_t kind) const noexcept {
    std::uint64_t sum = 0;
    for (const Part& part : parts_) sum += part.counts[kind].load(relaxed);
    return sum;
  }

 private:
  struct alignas(cache_line) Part {
    std::array<Atomic<std::uint64_t>, Kinds> counts{};
  };

  std::array<Part, cpu_shards> parts_{};
};

}  // namespace errand::detail
