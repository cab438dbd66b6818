// Relacy sees a plain access only if it is told of it. The runtime is therefore compiled as for ThreadSanitizer, which
// puts a call before each one, and these functions stand in for that sanitizer's library.

#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "memory_model.hpp"

namespace {

using model::Word;

// The model's threads share one real thread, and so its thread-locals.
bool is_thread_local(const void* address) noexcept {
  static thread_local const char neighbour = 0;
  return std::abs(reinterpret_cast<std::intptr_t>(address) - reinterpret_cast<std::intptr_t>(&neighbour)) < 4096;
}

void touch(const void* address, bool writes) noexcept {
  if (!is_thread_local(address)) model::touch(address, writes);
}

model::Access access(int order, std::source_location where = std::source_location::current()) noexcept {
  return {"library", static_cast<std::memory_order>(order), where};
}

// The library's atomics are inside Boost.Lockfree and shared_ptr. Their relaxed loads decide nothing here.
template <class T>
T load(T* address, int order) noexcept {
  return order == __ATOMIC_RELAXED ? *address : static_cast<T>(model::load({address, sizeof(T)}, access(order)));
}

template <class T>
T fetch_add(T* address, T value, int order) noexcept {
  const auto add = [&](Word old) { return static_cast<T>(old + value); };
  return static_cast<T>(model::modify({address, sizeof(T)}, add, access(order)));
}

template <class T>
int compare_exchange(T* address, T& expected, T value, int order) noexcept {
  const T wanted = expected;
  expected = static_cast<T>(model::compare_exchange({address, sizeof(T)}, wanted, value, access(order)));
  return expected == wanted ? 1 : 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

#define ERRAND_DEFINE_ACCESSES(size)                                     \
  void __tsan_read##size(const void* address) { touch(address, false); } \
  void __tsan_write##size(const void* address) { touch(address, true); }
ERRAND_DEFINE_ACCESSES(1)
ERRAND_DEFINE_ACCESSES(2)
ERRAND_DEFINE_ACCESSES(4)
ERRAND_DEFINE_ACCESSES(8)
ERRAND_DEFINE_ACCESSES(16)

void __tsan_read_range(const void* address, std::size_t /*size*/) { touch(address, false); }
void __tsan_write_range(const void* address, std::size_t /*size*/) { touch(address, true); }
void __tsan_vptr_update(const void* address, const void* /*table*/) { touch(address, true); }
void __tsan_init() {}

// The guard of a local static; see substitutes.cpp.
std::uint8_t __tsan_atomic8_load(const std::uint8_t* address, int /*order*/) { return *address; }

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ERRAND_DEFINE_ATOMICS(bits, T)                                                                            \
  T __tsan_atomic##bits##_load(T* address, int order) { return load(address, order); }                            \
  void __tsan_atomic##bits##_store(T* address, T value, int order) {                                              \
    model::store({address, sizeof(T)}, value, access(order));                                                     \
  }                                                                                                               \
  T __tsan_atomic##bits##_fetch_add(T* address, T value, int order) { return fetch_add(address, value, order); }  \
  T __tsan_atomic##bits##_fetch_sub(T* address, T value, int order) { return fetch_add(address, -value, order); } \
  int __tsan_atomic##bits##_compare_exchange_weak(T* address, T* expected, T value, int order, int) {             \
    return compare_exchange(address, *expected, value, order);                                                    \
  }                                                                                                               \
  int __tsan_atomic##bits##_compare_exchange_strong(T* address, T* expected, T value, int order, int) {           \
    return compare_exchange(address, *expected, value, order);                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)
ERRAND_DEFINE_ATOMICS(32, std::uint32_t)
ERRAND_DEFINE_ATOMICS(64, std::uint64_t)
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
