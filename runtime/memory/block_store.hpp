#pragma once

#include <boost/intrusive/list.hpp>
#include <cstddef>
#include <mutex>

#include "support/lockfree.hpp"

namespace errand::detail {

struct FreeBlock {
  FreeBlock* next;
};

// One CPU's free blocks of one size that no thread has cached. They come and go in batches, chained through `next`.
//
// A whole batch waits in a depot, which orders its hand-over. When that is full or empty, blocks go back to or come
// from their slabs, under the mutex of the store that owns the slab. A slab is given back as soon as none of its blocks
// is out. A batch returns to the store of its first block, so only cores that send to each other share a store.
class alignas(cache_line) BlockStore {
 public:
  explicit BlockStore(std::size_t block_size) : block_size_(block_size) {}

  static constexpr unsigned batch_size(std::size_t block_size) noexcept {
    return block_size <= 64 ? 128 : static_cast<unsigned>(8192 / block_size);
  }

  // Throws std::bad_alloc.
  FreeBlock* take_batch();
  // These take the blocks of any stores of one size. The second is for a chain of any length.
  static void give_back_batch(FreeBlock* batch) noexcept;
  static void give_back(FreeBlock* chain) noexcept;

 private:
  // At the start of each slab. It is in `with_room_` while it has a block to give.
  struct alignas(cache_line) Slab : boost::intrusive::list_base_hook<> {
    explicit Slab(BlockStore& store) noexcept : owner(store) {}

    BlockStore& owner;
    FreeBlock* free = nullptr;
    std::size_t carved = sizeof(Slab);  // Bytes. Nothing beyond has been touched.
    std::size_t blocks_out = 0;
  };

  static Slab& slab_of(FreeBlock* block) noexcept;
  // Appends up to `wanted` blocks to `tail`, and returns how many.
  std::size_t take_from(Slab& slab, std::size_t wanted, FreeBlock*& tail) noexcept;
  // Takes back the start of the chain, as far as it is this store's, and returns the rest.
  FreeBlock* take_back(FreeBlock* chain) noexcept;

  std::size_t block_size_;
  Depot<FreeBlock> depot_{16};
  std::mutex mutex_;
  boost::intrusive::list<Slab> with_room_;
};

}  // namespace errand::detail
