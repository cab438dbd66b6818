#include "support/spin_lock.hpp"

#include "support/backoff.hpp"

namespace errand::detail {

void SpinLock::lock_contended() noexcept {
  Backoff backoff;
  do {
    backoff.wait();
  } while (held_.load(relaxed) || !try_lock());
}

}  // namespace errand::detail
