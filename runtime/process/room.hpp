#pragma once

#include <cstddef>

#include "process/wait_list.hpp"
#include "support/atomic.hpp"

namespace errand::detail {

// A number of places for messages: one mailbox's capacity, or a quota that several share.
//
// The places in use are those ever taken less those ever returned. Both counts only grow, so a stale reading errs on
// the side of full. The returned count is sequentially consistent, as WaitList needs. Each returned place wakes one
// waiter, and a waiter that leaves passes on a wake-up that it may not have used.
class Room {
 public:
  explicit Room(std::size_t places) noexcept : places_(places) {}

  std::size_t places() const noexcept { return places_; }
  std::size_t used() const noexcept {
    const std::size_t returned = returned_.load(seq_cst);
    return taken_.load(relaxed) - returned;
  }
  bool has_place() const noexcept { return used() < places_; }

  bool try_take() noexcept;
  // For takers that exclude each other by a lock. They read the returners' cache line only when it seems full.
  bool has_place_exclusively() noexcept {
    const std::size_t taken = taken_.load(relaxed);
    return taken - returned_when_last_read_ < places_ ||
           taken - (returned_when_last_read_ = returned_.load(seq_cst)) < places_;
  }
  void take_exclusively() noexcept { taken_.store(taken_.load(relaxed) + 1, relaxed); }

  // Follow it with waiters().wake_one(), once no lock is held.
  void return_place() noexcept { returned_.fetch_add(1, seq_cst); }
  WaitList& waiters() noexcept { return waiters_; }

 private:
  std::size_t places_;
  Atomic<std::size_t> taken_{0};
  std::size_t returned_when_last_read_ = 0;
  alignas(cache_line) Atomic<std::size_t> returned_{0};
  WaitList waiters_;
};

}  // namespace errand::detail
