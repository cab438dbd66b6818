#include "support/backoff.hpp"

#include <chrono>
#include <thread>

namespace errand::detail {

void Backoff::wait() noexcept {
  constexpr unsigned spinning_rounds = 8;
  constexpr unsigned yielding_rounds = 16;
  if (round_ < spinning_rounds) {
    for (unsigned spins = 2U << round_; spins > 0; --spins) relax_cpu();
  } else if (round_ < spinning_rounds + yielding_rounds) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::chrono::microseconds{50});
    return;
  }
  ++round_;
}

}  // namespace errand::detail
