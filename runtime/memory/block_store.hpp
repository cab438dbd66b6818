#pragma once

#include <boost/intrusive/list.hpp>
#include <cstddef>
#include <mutex>

#include "support/lockfree.hpp"

namespace errand::detail {

struct FreeBlock {
  FreeBlock* next;
};

// The free blocks of one size that no thread has cached. They come and go in batches, chained through `next`.
//
// A whole batch waits in the depot, which orders its hand-over without a lock. When that is full or empty, blocks go
// back to or come from their slabs, under the mutex. A slab is given back as soon as none of its blocks is out.
class BlockStore {
 public:
  explicit BlockStore(std::size_t block_size);

  unsigned batch_size() const noexcept { return batch_size_; }

  // Throws std::bad_alloc.
  FreeBlock* take_batch();
  void give_back_batch(FreeBlock* batch) noexcept;
  // For a chain of any length.
  void give_back(FreeBlock* chain) noexcept;

 private:
  // At the start of each slab. It is in `with_room_` while it has a block to give.
  struct alignas(64) Slab : boost::intrusive::list_base_hook<> {
    FreeBlock* free = nullptr;
    std::size_t carved = sizeof(Slab);  // Bytes. Nothing beyond has been touched.
    std::size_t blocks_out = 0;
  };

  FreeBlock* take_one();
  void return_to_slabs(FreeBlock* chain) noexcept;

  std::size_t block_size_;
  unsigned batch_size_;
  Depot<FreeBlock> depot_{16};
  std::mutex mutex_;
  boost::intrusive::list<Slab> with_room_;
};

}  // namespace errand::detail
