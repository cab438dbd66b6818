#pragma once

#include <cstddef>

namespace errand::detail {

// Memory from the kernel, in pieces of this size and alignment. Any thread may call.
inline constexpr std::size_t slab_size = std::size_t{64} << 10;

// Throws std::bad_alloc.
void* take_slab();
// A few megabytes of slabs are kept ready. The pages of the rest go back to the kernel: at once, unless there is a
// SlabKeeper.
void give_back_slab(void* slab) noexcept;

// While one lives, the memory of one burst is kept for the next, since page faults cost more than the messages do.
class SlabKeeper {
 public:
  SlabKeeper() noexcept;
  SlabKeeper(const SlabKeeper&) = delete;
  SlabKeeper& operator=(const SlabKeeper&) = delete;
  // The last one gives back all that is over.
  ~SlabKeeper();

  // Call it every millisecond. It gives back a little of what has lain unused, and is true while there is more that no
  // other keeper would see to.
  bool trim() noexcept;
};

}  // namespace errand::detail
