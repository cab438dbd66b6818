#pragma once

#include <atomic>

namespace errand::detail {

// While one of these lives, on any thread, messages and switches take the slower paths on which a simulation or a trace
// hears of them. Otherwise the two cost one test together. The count publishes nothing, so it is relaxed.
class Scrutiny {
 public:
  Scrutiny() noexcept { count.fetch_add(1, std::memory_order_relaxed); }
  Scrutiny(const Scrutiny&) = delete;
  Scrutiny& operator=(const Scrutiny&) = delete;
  ~Scrutiny() { count.fetch_sub(1, std::memory_order_relaxed); }

  static bool exists() noexcept { return __builtin_expect(count.load(std::memory_order_relaxed), 0) != 0; }

 private:
  static inline constinit std::atomic<unsigned> count{0};
};

}  // namespace errand::detail
