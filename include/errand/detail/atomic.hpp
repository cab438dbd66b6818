#pragma once

#include <atomic>

namespace errand::detail {

// Not null if the program has ThreadSanitizer and errand was built without it.
extern void (*const blind_tsan)(void*);
[[gnu::cold]] void tell_release(const void* address) noexcept;
[[gnu::cold]] void tell_acquire(const void* address) noexcept;

// Every atomic in the runtime is one of these, so that the model checker can substitute its own, and so that
// ThreadSanitizer can be told of an order that it cannot see.
template <class T>
class Atomic {
 public:
  using Order = std::memory_order;

  constexpr Atomic(T value = {}) noexcept : value_(value) {}

  [[gnu::always_inline]] T load(Order order) const noexcept { return after(order, value_.load(order)); }
  [[gnu::always_inline]] void store(T value, Order order) noexcept { before(order).store(value, order); }
  [[gnu::always_inline]] T exchange(T value, Order order) noexcept {
    return after(order, before(order).exchange(value, order));
  }
  // Never fails spuriously. A failure acquires if `order` does.
  [[gnu::always_inline]] bool compare_exchange(T& expected, T value, Order order) noexcept {
    return after(order, before(order).compare_exchange_strong(expected, value, order));
  }
  [[gnu::always_inline]] T fetch_add(T value, Order order) noexcept {
    return after(order, before(order).fetch_add(value, order));
  }
  [[gnu::always_inline]] T fetch_sub(T value, Order order) noexcept {
    return after(order, before(order).fetch_sub(value, order));
  }
  [[gnu::always_inline]] T fetch_and(T value, Order order) noexcept {
    return after(order, before(order).fetch_and(value, order));
  }
  [[gnu::always_inline]] T fetch_or(T value, Order order) noexcept {
    return after(order, before(order).fetch_or(value, order));
  }

 private:
  [[gnu::always_inline]] std::atomic<T>& before(Order order) noexcept {
    if (order != Order::relaxed && order != Order::acquire && blind_tsan != nullptr) [[unlikely]] {
      tell_release(&value_);
    }
    return value_;
  }

  template <class Result>
  [[gnu::always_inline]] Result after(Order order, Result result) const noexcept {
    if (order != Order::relaxed && order != Order::release && blind_tsan != nullptr) [[unlikely]] {
      tell_acquire(&value_);
    }
    return result;
  }

  std::atomic<T> value_;
};

}  // namespace errand::detail
