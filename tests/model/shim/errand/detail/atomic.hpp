#pragma once

// Takes the place of errand's own header of this name, and passes each operation to the model.

#include <atomic>
#include <cstdint>
#include <source_location>
#include <type_traits>

#include "memory_model.hpp"

namespace errand::detail {

inline constexpr void (*blind_tsan)(void*) = nullptr;

template <class T>
class Atomic {
 public:
  using Order = std::memory_order;
  using Where = std::source_location;

  constexpr Atomic(T value = {}) noexcept : value_(value) {
    if (!std::is_constant_evaluated()) model::forget(&value_);
  }
  Atomic(const Atomic&) = delete;
  Atomic& operator=(const Atomic&) = delete;

  T load(Order order, Where where = Where::current()) const noexcept {
    return from_word(model::load(cell(), {"load", order, where}));
  }
  void store(T value, Order order, Where where = Where::current()) noexcept {
    model::store(cell(), to_word(value), {"store", order, where});
  }
  bool compare_exchange(T& expected, T value, Order order, Where where = Where::current()) noexcept {
    const model::Word wanted = to_word(expected);
    expected = from_word(model::compare_exchange(cell(), wanted, to_word(value), {"compare_exchange", order, where}));
    return to_word(expected) == wanted;
  }
  T exchange(T value, Order order, Where where = Where::current()) noexcept {
    return modify([&](T) { return value; }, {"exchange", order, where});
  }
  T fetch_add(T value, Order order, Where where = Where::current()) noexcept {
    return modify([&](T old) { return old + value; }, {"fetch_add", order, where});
  }
  T fetch_sub(T value, Order order, Where where = Where::current()) noexcept {
    return modify([&](T old) { return old - value; }, {"fetch_sub", order, where});
  }
  T fetch_and(T value, Order order, Where where = Where::current()) noexcept {
    return modify([&](T old) { return old & value; }, {"fetch_and", order, where});
  }
  T fetch_or(T value, Order order, Where where = Where::current()) noexcept {
    return modify([&](T old) { return old | value; }, {"fetch_or", order, where});
  }

  model::Cell cell() const noexcept { return {&value_, size}; }

 private:
  static constexpr std::size_t size = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.

  static model::Word to_word(T value) noexcept { return model::Cell{&value, size}.read(); }
  static T from_word(model::Word word) noexcept {
    T value{};
    model::Cell{&value, size}.write(word);
    return value;
  }
  T modify(auto change, const model::Access& access) noexcept {
    return from_word(model::modify(
        cell(), [&](model::Word old) { return to_word(change(from_word(old))); }, access));
  }

  mutable T value_;  // The latest, for use outside the model's threads.
};

}  // namespace errand::detail
