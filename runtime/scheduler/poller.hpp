#pragma once

#include <errand/detail/reactor.hpp>
#include <functional>
#include <memory>
#include <mutex>

#include "support/atomic.hpp"
#include "support/futex.hpp"

namespace errand::detail {

class IdleWorkers;

// Who runs a scheduler's reactor. Workers poll it between turns and while they search, and one sleeps in it.
//
// States: free, or taken by one worker. It counts as taken until there is a reactor. A worker that finds it taken
// sleeps on its bell, trusting the holder to come back. So whoever frees it and will not come back calls
// IdleWorkers::notify(). Every exchange of the flag releases and acquires, which shows that caller the sleeper, and
// hands the reactor from one holder to the next.
class Poller {
 public:
  explicit Poller(IdleWorkers& idle) noexcept : idle_(idle) {}

  // From any thread. Returns the reactor, after making it if there is none. Its functions must not throw.
  Reactor& install(const std::function<std::unique_ptr<Reactor>()>& make);

  // There is a reactor, and nobody is running it. A hint.
  bool is_free() const noexcept { return installed_.load(relaxed) && !taken_.load(relaxed); }

  // For workers. False if the reactor is taken, or was polled less than `interval` ago.
  bool poll(Instant::duration interval) noexcept;
  // Waits for the bell, in the reactor if that is free. It may return early.
  void sleep(Bell& bell, Instant until) noexcept;
  void leave_for_good() noexcept;

  // Rings a bell that a worker may be waiting for in sleep().
  void ring(Bell& bell) noexcept {
    if (bell.ring()) reactor_->interrupt();
  }

 private:
  bool try_take() noexcept { return !taken_.exchange(true, acq_rel); }
  void give_back() noexcept { taken_.exchange(false, acq_rel); }

  alignas(cache_line) Atomic<bool> installed_{false};  // A hint, and all that a busy worker reads if there is no I/O.
  std::unique_ptr<Reactor> reactor_;
  IdleWorkers& idle_;
  std::mutex installing_;
  alignas(cache_line) Atomic<bool> taken_{true};
  Atomic<Instant> last_poll_{};  // A hint.
};

}  // namespace errand::detail
