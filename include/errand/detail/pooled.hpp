#pragma once

#include <cstddef>
#include <new>

namespace errand::detail {

void* allocate_block(std::size_t size);
void free_block(void* block, std::size_t size) noexcept;

// A base whose derived classes are allocated from the calling thread's pool.
struct Pooled {
  // NOLINTBEGIN(misc-new-delete-overloads): an unsized delete would be preferred to the sized one.
  static void* operator new(std::size_t size) { return allocate_block(size); }
  static void operator delete(void* block, std::size_t size) noexcept { free_block(block, size); }
  // NOLINTEND(misc-new-delete-overloads)
  static void* operator new(std::size_t size, std::align_val_t alignment) { return ::operator new(size, alignment); }
  static void operator delete(void* block, std::align_val_t alignment) noexcept { ::operator delete(block, alignment); }
};

}  // namespace errand::detail
