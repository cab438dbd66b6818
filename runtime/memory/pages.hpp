#pragma once

#include <cstddef>

namespace errand::detail {

// Memory from the kernel, in pieces of this size and alignment. Any thread may call.
inline constexpr std::size_t slab_size = std::size_t{64} << 10;

// Throws std::bad_alloc.
void* take_slab();
// A few megabytes of slabs are kept ready. The pages of the rest go back to the kernel.
void give_back_slab(void* slab) noexcept;

}  // namespace errand::detail
