#pragma once

#include <boost/intrusive/list.hpp>
#include <errand/pid.hpp>

#include "support/atomic.hpp"
#include "support/spin_lock.hpp"

namespace errand::detail {

// Processes that wait for something, first come first served.
//
// The list is under `lock_`, which is taken after a process's lock. `any_` mirrors it, and is sequentially consistent:
// a waiter that joins and then checks its condition, and a waker that changes the condition and then calls, cannot both
// miss the other. Waking locks a process, so no lock may be held for it.
class WaitList {
 public:
  // It must leave before it is destroyed.
  struct Entry : boost::intrusive::list_base_hook<> {
    Pid pid;
    Atomic<bool>* woken = nullptr;  // The event that the process waits for.
  };

  void join(Entry& entry) noexcept;
  void leave(Entry& entry) noexcept;

  // False if there was nobody.
  bool wake_one() noexcept { return any_.load(seq_cst) && wake_first(); }
  void wake_all() noexcept;

 private:
  bool wake_first() noexcept;
  void remove(Entry& entry) noexcept;

  Atomic<bool> any_{false};
  SpinLock lock_;
  boost::intrusive::list<Entry> entries_;
};

}  // namespace errand::detail
