#pragma once

#include <cstddef>
#include <span>

namespace errand::detail {

// Tells LeakSanitizer that what only a suspended stack points to has not leaked. `fake_stack` is where the context
// keeps AddressSanitizer's handle for the frames that it moves off that stack.
void add_leak_root(std::span<std::byte> stack, void* const& fake_stack) noexcept;
void remove_leak_root(std::span<std::byte> stack) noexcept;

}  // namespace errand::detail
