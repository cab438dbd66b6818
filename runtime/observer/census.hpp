#pragma once

#include <cstdint>
#include <errand/inspect.hpp>
#include <string>
#include <vector>

#include "support/clock.hpp"

namespace errand::detail {

// What the observer shows of all the program's runtimes. However many ask, counting takes at most a fifth of its time.
class Census {
 public:
  struct Entry {
    Pid pid;
    Pid supervisor;
    std::uint64_t events;  // Messages and I/O, in all.
    std::uint32_t queued;
    float rate = 0;  // Events a second, since the count before.
  };

  const Stats& stats();
  // For the page, in JSON. Its size has a bound.
  const std::string& state();

 private:
  void count_if_stale();
  void count_processes(std::chrono::duration<float> elapsed);

  Instant counted_at_{};
  Instant stale_at_{};
  Stats stats_;
  std::vector<Entry> entries_;  // In Pid order.
  std::string state_;
};

}  // namespace errand::detail
