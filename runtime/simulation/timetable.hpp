#pragma once

#include <cstdint>
#include <queue>
#include <random>
#include <vector>

#include "simulation/cast.hpp"

namespace errand::detail {

// What can happen next in a run, in an order that the seed chooses.
//
// Choosing evenly at each step would almost never hold one process back while others go far ahead, which is what many
// races need. So each process, and each stream of messages, has a pace of its own, and each of its moves comes after a
// random lag at that pace. Lags are bounded, so nothing starves. They order moves, and are not virtual time.
class Timetable {
 public:
  // `process` runs, or the oldest message from `sender` reaches it.
  struct Move {
    Serial process;
    Serial sender = 0;
  };
  using Pace = std::uint32_t;

  explicit Timetable(std::uint64_t seed) : engine_(seed), paces_(1 + below(9)) {}

  // The standard fixes the engine's output, but not that of its distributions.
  std::uint64_t random() noexcept { return engine_(); }
  std::uint64_t below(std::uint64_t limit) noexcept { return random() % limit; }
  Pace draw_pace() noexcept { return Pace{4} << below(paces_); }

  bool empty() const noexcept { return entries_.empty(); }
  void add(Move move, Pace pace) { entries_.push({tick_ + below(pace), added_++, move}); }
  Move take() noexcept {
    const Entry next = entries_.top();
    entries_.pop();
    tick_ = next.tick;
    return next.move;
  }

 private:
  struct Entry {
    std::uint64_t tick;
    std::uint64_t order;
    Move move;

    // The top of the heap is its greatest.
    bool operator<(const Entry& other) const noexcept {
      return tick != other.tick ? tick > other.tick : order > other.order;
    }
  };

  std::mt19937_64 engine_;
  std::uint64_t paces_;  // How many there are to draw from. In some runs all are alike.
  std::uint64_t tick_ = 0;
  std::uint64_t added_ = 0;
  std::priority_queue<Entry> entries_;
};

}  // namespace errand::detail
