// An operation that releases may let another thread free the atomic, and the sanitizer crashes if it is told of an
// address that is being freed. So each operation and its telling are one step, under a lock that the sanitizer does not
// see: whoever learns from the atomic that it may be freed has waited for that lock.

#include "support/atomic.hpp"

#include <array>
#include <cstdint>

#include "support/backoff.hpp"
#include "support/sanitizers.hpp"

namespace errand::detail {
namespace {

std::atomic_flag& lock_for(const void* address) noexcept {
  static constinit std::array<std::atomic_flag, 1021> locks{};
  return locks[reinterpret_cast<std::uintptr_t>(address) % locks.size()];
}

}  // namespace

extern void (*const blind_tsan)(void*) = ERRAND_TSAN ? nullptr : &__tsan_acquire;

Told::Told(const void* address, std::memory_order order) noexcept : address_(address), order_(order) {
  for (Backoff backoff; lock_for(address).test_and_set(acquire);) backoff.wait();
  if (order != acquire) note_release(address);
}

Told::~Told() {
  if (order_ != release) note_acquire(address_);
  lock_for(address_).clear(release);
}

}  // namespace errand::detail
