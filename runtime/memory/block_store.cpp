#include "memory/block_store.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "memory/pages.hpp"

namespace errand::detail {

BlockStore::BlockStore(std::size_t block_size)
    : block_size_(block_size), batch_size_(static_cast<unsigned>(std::min<std::size_t>(8192 / block_size, 128))) {}

FreeBlock* BlockStore::take_batch() {
  if (FreeBlock* batch = depot_.pop()) return batch;
  const std::lock_guard guard{mutex_};
  // Chained in the order of their addresses, so that a run of messages is read in one sweep.
  FreeBlock head{nullptr};
  FreeBlock* tail = &head;
  try {
    for (unsigned count = 0; count < batch_size_; ++count) tail = tail->next = take_one();
  } catch (...) {
    tail->next = nullptr;
    return_to_slabs(head.next);
    throw;
  }
  tail->next = nullptr;
  return head.next;
}

void BlockStore::give_back_batch(FreeBlock* batch) noexcept {
  if (!depot_.push(*batch)) give_back(batch);
}

void BlockStore::give_back(FreeBlock* chain) noexcept {
  const std::lock_guard guard{mutex_};
  return_to_slabs(chain);
}

inline FreeBlock* BlockStore::take_one() {
  if (with_room_.empty()) with_room_.push_front(*new (take_slab()) Slab);
  Slab& slab = with_room_.front();
  FreeBlock* block = slab.free;
  if (block != nullptr) {
    slab.free = block->next;
  } else {
    block = new (reinterpret_cast<std::byte*>(&slab) + slab.carved) FreeBlock;
    slab.carved += block_size_;
  }
  ++slab.blocks_out;
  if (slab.free == nullptr && slab.carved + block_size_ > slab_size) with_room_.pop_front();
  return block;
}

void BlockStore::return_to_slabs(FreeBlock* chain) noexcept {
  while (chain != nullptr) {
    FreeBlock* const block = std::exchange(chain, chain->next);
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(block) % slab_size;
    Slab& slab = *reinterpret_cast<Slab*>(reinterpret_cast<std::byte*>(block) - offset);
    block->next = std::exchange(slab.free, block);
    if (!slab.is_linked()) with_room_.push_back(slab);
    if (--slab.blocks_out != 0) continue;
    with_room_.erase(with_room_.iterator_to(slab));
    slab.~Slab();
    give_back_slab(&slab);
  }
}

}  // namespace errand::detail
