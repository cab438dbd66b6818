#pragma once

#include <boost/intrusive/list.hpp>
#include <cstdint>

#include "scheduler/poller.hpp"
#include "support/atomic.hpp"
#include "support/futex.hpp"
#include "support/spin_lock.hpp"

namespace errand::detail {

// Who is out of work, and the protocol that lets them sleep without losing a wake-up.
//
// A worker is busy, searching or sleeping. Whoever queues a task calls notify(), which wakes a sleeper unless someone
// is searching already. That is safe because of one rule: the last worker to stop searching, whether to sleep or
// because it found a task, first changes the counts and then looks at every shared queue again.
//
// So either that look finds the task, or the producer sees the new counts. The queue's lock decides which, since the
// push and the look both take it. `counts_` publishes nothing, and is therefore relaxed.
//
// The list of sleepers and `watched_` are under `lock_`.
class IdleWorkers {
 public:
  struct Sleeper : boost::intrusive::list_base_hook<> {
    Bell bell;
  };

  void notify() noexcept {
    if (needs_searcher()) wake_one();
  }

  // Busy to searching.
  void begin_search() noexcept { counts_.fetch_add(one_searching, relaxed); }
  // Searching to busy. True for the last searcher, who must look again.
  bool end_search() noexcept { return searching(counts_.fetch_sub(one_searching, relaxed)) == 1; }
  // Searching to sleeping, with the same result. Then wait for the bell.
  bool lie_down(Sleeper& sleeper) noexcept;
  // Sleeping to searching, whether or not the bell rang.
  void get_up(Sleeper& sleeper) noexcept;

  unsigned searchers() const noexcept { return searching(counts_.load(relaxed)); }
  bool any() const noexcept { return counts_.load(relaxed) != 0; }

  Poller& poller() noexcept { return poller_; }

  // If all of `workers` sleep, returns true and will ring the watcher's bell when one gets up.
  bool watch_if_all_asleep(std::size_t workers) noexcept;
  Bell& watcher_bell() noexcept { return watcher_bell_; }

 private:
  static constexpr std::uint32_t one_searching = 1;
  static constexpr std::uint32_t one_sleeping = 1U << 16;
  static unsigned searching(std::uint32_t counts) noexcept { return counts % one_sleeping; }

  bool needs_searcher() const noexcept {
    const std::uint32_t counts = counts_.load(relaxed);
    return counts != 0 && searching(counts) == 0;
  }
  void wake_one() noexcept;
  // True if the watcher must be rung.
  bool make_searcher(Sleeper& sleeper) noexcept;

  alignas(cache_line) Atomic<std::uint32_t> counts_{0};
  SpinLock lock_;
  boost::intrusive::list<Sleeper> sleepers_;
  bool watched_ = false;
  Bell watcher_bell_;
  Poller poller_{*this};
};

}  // namespace errand::detail
