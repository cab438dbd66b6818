#pragma once

#include <atomic>

namespace errand::detail {

// Not null if the program has ThreadSanitizer and errand was built without it.
extern void (*const blind_tsan)(void*);

// Tells that sanitizer what the one atomic operation in its scope orders.
class Told {
 public:
  [[gnu::cold]] Told(const void* address, std::memory_order order) noexcept;
  Told(const Told&) = delete;
  Told& operator=(const Told&) = delete;
  [[gnu::cold]] ~Told();

 private:
  const void* address_;
  std::memory_order order_;
};

// Every atomic in the runtime is one of these, so that the model checker can substitute its own, and so that
// ThreadSanitizer can be told of an order that it cannot see.
template <class T>
class Atomic {
 public:
  using Order = std::memory_order;

  constexpr Atomic(T value = {}) noexcept : value_(value) {}

#define ERRAND_ORDERED(operation)                                      \
  if (order != Order::relaxed && blind_tsan != nullptr) [[unlikely]] { \
    const Told told{&value_, order};                                   \
    return value_.operation;                                           \
  }                                                                    \
  return value_.operation

  [[gnu::always_inline]] T load(Order order) const noexcept { ERRAND_ORDERED(load(order)); }
  [[gnu::always_inline]] void store(T value, Order order) noexcept { ERRAND_ORDERED(store(value, order)); }
  [[gnu::always_inline]] T exchange(T value, Order order) noexcept { ERRAND_ORDERED(exchange(value, order)); }
  // Never fails spuriously. A failure acquires if `order` does.
  [[gnu::always_inline]] bool compare_exchange(T& expected, T value, Order order) noexcept {
    ERRAND_ORDERED(compare_exchange_strong(expected, value, order));
  }
  [[gnu::always_inline]] T fetch_add(T value, Order order) noexcept { ERRAND_ORDERED(fetch_add(value, order)); }
  [[gnu::always_inline]] T fetch_sub(T value, Order order) noexcept { ERRAND_ORDERED(fetch_sub(value, order)); }
  [[gnu::always_inline]] T fetch_and(T value, Order order) noexcept { ERRAND_ORDERED(fetch_and(value, order)); }
  [[gnu::always_inline]] T fetch_or(T value, Order order) noexcept { ERRAND_ORDERED(fetch_or(value, order)); }
#undef ERRAND_ORDERED

 private:
  std::atomic<T> value_;
};

}  // namespace errand::detail
