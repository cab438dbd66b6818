// Small blocks for messages, calls and process bodies. Each thread keeps up to two batches of each size, which only it
// touches; a block may be freed by any thread, and joins that thread's cache.

#include <pthread.h>

#include <array>
#include <errand/detail/pooled.hpp>
#include <mutex>
#include <utility>

#include "memory/block_store.hpp"
#include "support/memory_reserve.hpp"
#include "support/per_cpu.hpp"
#include "support/sanitizers.hpp"

namespace errand::detail {
namespace {

constexpr std::size_t granule = 16;
constexpr std::size_t size_classes = 32;
constexpr std::size_t class_of(std::size_t size) { return (size - 1) / granule; }

constexpr bool is_small(std::size_t size) { return class_of(size) < size_classes; }

// A sanitizer follows only the blocks that it hands out itself. The shelves then stay bare, and every call falls
// through.
bool pools_blocks() noexcept { return !has_asan() && !has_blind_tsan(); }

struct Shelf {
  FreeBlock* loose = nullptr;
  FreeBlock* batch = nullptr;  // Full, or null. It saves a thread at the boundary from visiting the store every time.
  unsigned room = 0;           // For more loose blocks. Zero, with none loose, until the shelf is first used.
};

constinit thread_local std::array<Shelf, size_classes> shelves{};
constinit thread_local bool thread_is_ending = false;

constexpr std::size_t block_size_of(std::size_t size_class) { return (size_class + 1) * granule; }

BlockStore& store(std::size_t size_class) {
  struct Lazy {
    std::once_flag created;
    BlockStore* store = nullptr;  // Never destroyed: threads may free blocks while the program exits.
  };
  static constinit std::array<std::array<Lazy, size_classes>, cpu_shards> stores{};
  Lazy& lazy = stores[cpu_shard()][size_class];
  const auto create = [&] { lazy.store = new BlockStore{block_size_of(size_class)}; };
  std::call_once(lazy.created, [&] { insist(create); });  // It must not throw; see FiberPool::take().
  return *lazy.store;
}

void close_shelves(void* /*unused*/) noexcept {
  thread_is_ending = true;
  for (std::size_t size_class = 0; size_class < size_classes; ++size_class) {
    const Shelf shelf = std::exchange(shelves[size_class], {});
    for (FreeBlock* chain : {shelf.loose, shelf.batch}) BlockStore::give_back(chain);
  }
}

// False if nothing would close them. It uses a key, since glibc aborts if it has no memory to note the destructor of a
// thread_local.
bool open_shelves() noexcept {
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, &close_shelves) == 0;
  return !thread_is_ending && has_key && pthread_setspecific(key, &shelves) == 0;
}

void* take_loose(Shelf& shelf) noexcept {
  ++shelf.room;
  return std::exchange(shelf.loose, shelf.loose->next);
}

void put_loose(Shelf& shelf, void* block) noexcept {
  --shelf.room;
  shelf.loose = new (block) FreeBlock{shelf.loose};
}

[[gnu::noinline]] void* restock_and_take(std::size_t size) {
  if (!pools_blocks()) return ::operator new(size);
  const std::size_t size_class = class_of(size);
  Shelf& shelf = shelves[size_class];
  FreeBlock* const batch =
      shelf.batch != nullptr ? std::exchange(shelf.batch, nullptr) : store(size_class).take_batch();
  if (!open_shelves()) {
    BlockStore::give_back(batch->next);
    return batch;
  }
  shelf.loose = batch;
  shelf.room = 0;
  return take_loose(shelf);
}

[[gnu::noinline]] void make_room_and_put(void* block, std::size_t size_class) noexcept {
  if (!pools_blocks()) return ::operator delete(block);
  if (!open_shelves()) return BlockStore::give_back(new (block) FreeBlock{nullptr});
  Shelf& shelf = shelves[size_class];
  if (FreeBlock* older = std::exchange(shelf.batch, std::exchange(shelf.loose, nullptr)))
    BlockStore::give_back_batch(older);
  shelf.room = BlockStore::batch_size(block_size_of(size_class));
  put_loose(shelf, block);
}

}  // namespace

// Never inlined: a caller that waits may resume on another thread, and must not keep this one's shelves.
[[gnu::noinline]] void* allocate_block(std::size_t size) {
  if (!is_small(size)) return ::operator new(size);
  Shelf& shelf = shelves[class_of(size)];
  return shelf.loose != nullptr ? take_loose(shelf) : restock_and_take(size);
}

[[gnu::noinline]] void free_block(void* block, std::size_t size) noexcept {
  if (!is_small(size)) return ::operator delete(block);
  Shelf& shelf = shelves[class_of(size)];
  if (shelf.room == 0) return make_room_and_put(block, class_of(size));
  put_loose(shelf, block);
}

}  // namespace errand::detail
