#include "memory/block_store.hpp"

#include <cstdint>
#include <utility>

#include "memory/pages.hpp"

namespace errand::detail {

FreeBlock* BlockStore::take_batch() {
  if (FreeBlock* batch = depot_.pop()) return batch;
  FreeBlock head{nullptr};
  try {
    const std::lock_guard guard{mutex_};
    FreeBlock* tail = &head;
    for (std::size_t wanted = batch_size(block_size_); wanted > 0; tail->next = nullptr) {
      if (with_room_.empty()) with_room_.push_front(*new (take_slab()) Slab{*this});
      wanted -= take_from(with_room_.front(), wanted, tail);
    }
  } catch (...) {
    give_back(head.next);
    throw;
  }
  return head.next;
}

void BlockStore::give_back_batch(FreeBlock* batch) noexcept {
  if (!slab_of(batch).owner.depot_.push(*batch)) give_back(batch);
}

void BlockStore::give_back(FreeBlock* chain) noexcept {
  while (chain != nullptr) chain = slab_of(chain).owner.take_back(chain);
}

BlockStore::Slab& BlockStore::slab_of(FreeBlock* block) noexcept {
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(block) % slab_size;
  return *reinterpret_cast<Slab*>(reinterpret_cast<std::byte*>(block) - offset);
}

// New blocks are chained in the order of their addresses, so that a run of messages is read in one sweep.
std::size_t BlockStore::take_from(Slab& slab, std::size_t wanted, FreeBlock*& tail) noexcept {
  std::size_t count = 0;
  FreeBlock* last = tail;
  FreeBlock* free = slab.free;
  for (; count < wanted && free != nullptr; ++count) last = last->next = std::exchange(free, free->next);
  std::size_t carved = slab.carved;
  for (const std::size_t size = block_size_; count < wanted && carved + size <= slab_size; ++count, carved += size) {
    last = last->next = new (reinterpret_cast<std::byte*>(&slab) + carved) FreeBlock;
  }
  tail = last;
  slab.free = free;
  slab.carved = carved;
  slab.blocks_out += count;
  if (free == nullptr && carved + block_size_ > slab_size) with_room_.pop_front();
  return count;
}

FreeBlock* BlockStore::take_back(FreeBlock* chain) noexcept {
  const std::lock_guard guard{mutex_};
  while (chain != nullptr && &slab_of(chain).owner == this) {
    Slab& slab = slab_of(chain);
    FreeBlock* last = chain;
    std::size_t count = 1;
    for (; last->next != nullptr && &slab_of(last->next) == &slab; ++count) last = last->next;
    chain = std::exchange(last->next, std::exchange(slab.free, chain));
    if (!slab.is_linked()) with_room_.push_back(slab);
    slab.blocks_out -= count;
    if (slab.blocks_out != 0) continue;
    with_room_.erase(with_room_.iterator_to(slab));
    slab.~Slab();
    give_back_slab(&slab);
  }
  return chain;
}

}  // namespace errand::detail
