#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

namespace errand::detail {

// The unreadable gap below each stack. It is wide enough to catch a large frame in code that was built without
// -fstack-clash-protection, and is what that flag assumes on AArch64.
inline constexpr std::size_t guard_size = std::size_t{64} << 10;

// Guarded stacks of one size, carved from large mappings.
//
// A stack is unused (no guard yet), taken, or free. A slab is unmapped when none of its stacks is taken. Giving pages
// back interrupts every core, so the last few slabs to get a stack back keep theirs, in the hope of going whole.
//
// Any thread may call. The mutex guards the books and the free stacks.
class StackSlabs {
 public:
  explicit StackSlabs(std::size_t stack_size);

  // Throws std::system_error, naming the limit that was hit.
  std::span<std::byte> take();
  void give_back(std::byte* stack_bottom) noexcept;

 private:
  struct Slab {
    std::uint64_t free = 0;
    std::uint64_t guarded = 0;
    std::uint64_t touched = 0;  // Since its pages were last given back.
  };
  using Slabs = std::map<std::byte*, Slab>;

  void map_slab();
  void mark_free(std::byte* slot, bool guarded) noexcept;
  void trim_later(std::byte* base) noexcept;

  std::size_t slot_size_;
  std::size_t slots_per_slab_;
  std::uint64_t all_slots_;
  std::mutex mutex_;
  Slabs with_room_;
  Slabs full_;
  std::vector<std::byte*> untrimmed_;  // Slabs, oldest first.
};

}  // namespace errand::detail
