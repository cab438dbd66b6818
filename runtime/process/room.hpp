#pragma once

#include <boost/intrusive/list.hpp>
#include <cstddef>
#include <errand/pid.hpp>

#include "support/atomic.hpp"
#include "support/spin_lock.hpp"

namespace errand::detail {

// A number of places for messages: one mailbox's capacity, or a quota that several share.
//
// The places in use are those ever taken less those ever returned. Both counts only grow, so a stale reading errs on
// the side of full. A waiter joins the list and then looks at the counts; whoever returns a place then looks for
// waiters. Those four accesses are sequentially consistent, so one of the two sees the other. Each returned place wakes
// one waiter, and a waiter that leaves passes on a wake-up that it may not have used. The list is under `lock_`, which
// is taken after a process's lock.
class Room {
 public:
  struct Waiter : boost::intrusive::list_base_hook<> {
    Pid pid;
    const void* mailbox = nullptr;
    Atomic<bool> woken{false};  // The event that it waits for.
  };

  explicit Room(std::size_t places) noexcept : places_(places) {}

  std::size_t places() const noexcept { return places_; }
  std::size_t used() const noexcept {
    const std::size_t returned = returned_.load();
    return taken_.load(relaxed) - returned;
  }
  bool has_place() const noexcept { return used() < places_; }

  bool try_take() noexcept;
  // For takers that exclude each other by a lock. They read the returners' cache line only when it seems full.
  bool has_place_exclusively() noexcept {
    const std::size_t taken = taken_.load(relaxed);
    return taken - returned_when_last_read_ < places_ ||
           taken - (returned_when_last_read_ = returned_.load()) < places_;
  }
  void take_exclusively() noexcept { taken_.store(taken_.load(relaxed) + 1, relaxed); }

  void enlist(Waiter& waiter) noexcept;

  // These wake processes, so no lock may be held.
  void give_back() noexcept {
    returned_.fetch_add(1);
    if (has_waiters_.load()) wake_one();
  }
  void delist(Waiter& waiter) noexcept;
  void wake_all_for(const void* mailbox) noexcept;

 private:
  using Waiters = boost::intrusive::list<Waiter>;

  void wake_one() noexcept;
  // Needs the lock. Returns whom to notify; the waiter itself may be gone as soon as the lock is released.
  std::pair<Pid, const void*> dismiss(Waiter& waiter) noexcept;

  std::size_t places_;
  Atomic<std::size_t> taken_{0};
  std::size_t returned_when_last_read_ = 0;
  alignas(cache_line) Atomic<std::size_t> returned_{0};
  Atomic<bool> has_waiters_{false};
  SpinLock lock_;
  Waiters waiters_;
};

}  // namespace errand::detail
