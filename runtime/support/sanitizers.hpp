#pragma once

// A program may have a sanitizer that errand was built without, so their functions are weak symbols: null unless the
// program has them. The signatures are those of <sanitizer/*_interface.h>.
//
// This is included ahead of every source file, for the two libstdc++ hooks at its end.

#include <stddef.h>  // NOLINT(modernize-deprecated-headers): <cstddef> would define those hooks first.

// Whether this file itself is being instrumented. GCC defines a macro; Clang answers __has_feature.
#ifdef __has_feature
#define ERRAND_HAS_FEATURE(feature) __has_feature(feature)
#else
#define ERRAND_HAS_FEATURE(feature) 0
#endif

#if defined(__SANITIZE_THREAD__) || ERRAND_HAS_FEATURE(thread_sanitizer)
#define ERRAND_TSAN 1
#else
#define ERRAND_TSAN 0
#endif

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack_save, const void* bottom, size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack_save, const void** bottom_old, size_t* size_old);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, size_t size);
[[gnu::weak]] void* __asan_addr_is_in_fake_stack(void* fake_stack, void* address, void** begin, void** end);
[[gnu::weak]] void __lsan_disable();
[[gnu::weak]] void __lsan_enable();
[[gnu::weak]] void __lsan_register_root_region(const void* begin, size_t size);
[[gnu::weak]] void __lsan_unregister_root_region(const void* begin, size_t size);
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char* file, int line);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace errand::detail {

inline bool has_asan() noexcept { return &__asan_unpoison_memory_region != nullptr; }
inline bool has_lsan() noexcept { return &__lsan_register_root_region != nullptr; }
inline bool has_tsan() noexcept { return &__tsan_acquire != nullptr; }
// It then sees none of errand's atomics, and has to be told what they order.
inline bool has_blind_tsan() noexcept { return !ERRAND_TSAN && has_tsan(); }

inline void note_release(const volatile void* address) noexcept {
  if (has_blind_tsan()) __tsan_release(const_cast<void*>(address));
}
inline void note_acquire(const volatile void* address) noexcept {
  if (has_blind_tsan()) __tsan_acquire(const_cast<void*>(address));
}

// While one lives, ThreadSanitizer passes over this thread's plain accesses, though not its atomics, and LeakSanitizer
// over what it allocates.
class Unwatched {
 public:
  Unwatched() noexcept {
    if (has_tsan()) AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    if (has_lsan()) __lsan_disable();
  }
  Unwatched(const Unwatched&) = delete;
  Unwatched& operator=(const Unwatched&) = delete;
  ~Unwatched() {
    if (has_tsan()) AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    if (has_lsan()) __lsan_enable();
  }
};

}  // namespace errand::detail

#ifndef _GLIBCXX_SYNCHRONIZATION_HAPPENS_BEFORE
// NOLINTBEGIN(bugprone-reserved-identifier): libstdc++ calls these around the counts of a shared_ptr.
#define _GLIBCXX_SYNCHRONIZATION_HAPPENS_BEFORE(address) ::errand::detail::note_release(address)
#define _GLIBCXX_SYNCHRONIZATION_HAPPENS_AFTER(address) ::errand::detail::note_acquire(address)
// NOLINTEND(bugprone-reserved-identifier)
#endif
