#include "support/atomic.hpp"

#include "support/sanitizers.hpp"

namespace errand::detail {

// Weak, since a program and its shared libraries may each link a copy.
[[gnu::weak]] extern void (*const blind_tsan)(void*) = ERRAND_TSAN ? nullptr : &__tsan_acquire;

void tell_release(const void* address) noexcept { note_release(address); }

void tell_acquire(const void* address) noexcept { note_acquire(address); }

}  // namespace errand::detail
