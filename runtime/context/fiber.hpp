#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "context/context.hpp"
#include "context/stack_slabs.hpp"

namespace errand::detail {

inline constexpr std::size_t min_stack_size = std::size_t{16} << 10;
inline constexpr std::size_t max_stack_size = std::size_t{1} << 30;

// Stack sizes are rounded up to a power of two, so that stacks can be reused.
using StackClass = std::uint8_t;

constexpr StackClass stack_class_of(std::size_t size) {
  return static_cast<StackClass>(std::bit_width((size - 1) / min_stack_size));
}
constexpr std::size_t stack_size_of(StackClass stack_class) { return min_stack_size << stack_class; }

inline constexpr std::size_t stack_classes = stack_class_of(max_stack_size) + 1;

// A context on a pooled stack. It lives at the top of that stack, and runs one task after another.
struct Fiber : Context {
  Fiber(std::span<std::byte> stack, Entry entry, StackClass size) noexcept : Context(stack, entry), stack_class(size) {}

  bool guard_contains(const void* address) const noexcept {
    return address < stack().data() && address >= stack().data() - guard_size;
  }

  StackClass stack_class;
  Fiber* next_cached = nullptr;
};

}  // namespace errand::detail
