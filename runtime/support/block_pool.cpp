// Small blocks for messages, calls and process bodies.
//
// A free block is in one thread's cache or, as part of a full batch, in the shared depot of its size. Only the depot
// is shared, and it orders a batch's hand-over. Both are bounded; the excess returns to the system allocator.

#include <array>
#include <errand/detail/pooled.hpp>
#include <utility>

#include "support/lockfree.hpp"
#include "support/sanitizers.hpp"

namespace errand::detail {
namespace {

// The system allocator adds 8 bytes and rounds to 16, so sizes of 24, 40, 56... waste nothing.
constexpr std::size_t size_classes = 16;
constexpr std::size_t class_of(std::size_t size) { return (size + 7) / 16; }
constexpr std::size_t size_of(std::size_t size_class) { return size_class * 16 + 8; }

// AddressSanitizer can check only blocks that it hands out itself.
constexpr bool is_pooled(std::size_t size) { return !ERRAND_ASAN && class_of(size) < size_classes; }

constexpr unsigned batch_blocks = 128;
constexpr std::size_t depot_bytes = std::size_t{4} << 20;

struct Block {
  Block* next;
};

struct Shelf {
  Block* loose = nullptr;
  Block* batch = nullptr;  // Full, or null. It stops a thread at the boundary from visiting the depot every time.
  unsigned room = 0;       // For loose blocks. Zero with none loose means that the shelf is not open.
};

[[gnu::tls_model("initial-exec")]] constinit thread_local std::array<Shelf, size_classes> shelves{};
constinit thread_local bool thread_is_ending = false;

Depot<Block>& depot(std::size_t size_class) {
  // Never destroyed: threads may free blocks while the program exits.
  static auto* const depots = []<std::size_t... Class>(std::index_sequence<Class...>) {
    return new std::array{Depot<Block>{depot_bytes / batch_blocks / size_of(Class + 1)}...};
  }(std::make_index_sequence<size_classes>{});
  return (*depots)[size_class];
}

void free_chain(Block* block) noexcept {
  while (block != nullptr) ::operator delete(std::exchange(block, block->next));
}

void hand_over(Block* batch, std::size_t size_class) noexcept {
  if (batch != nullptr && !depot(size_class).push(*batch)) free_chain(batch);
}

struct ShelfCloser {
  ~ShelfCloser() {
    thread_is_ending = true;
    for (Shelf& shelf : shelves) {
      free_chain(shelf.loose);
      free_chain(shelf.batch);
      shelf = {};
    }
  }
};

bool open_shelves() noexcept {
  if (thread_is_ending) return false;
  static thread_local const ShelfCloser closer;
  return true;
}

void* take_loose(Shelf& shelf) noexcept {
  ++shelf.room;
  return std::exchange(shelf.loose, shelf.loose->next);
}

void put_loose(Shelf& shelf, void* block) noexcept {
  --shelf.room;
  shelf.loose = new (block) Block{shelf.loose};
}

[[gnu::noinline]] void* restock_and_take(std::size_t size_class) {
  Shelf& shelf = shelves[size_class];
  if (open_shelves()) {
    shelf.loose = shelf.batch != nullptr ? std::exchange(shelf.batch, nullptr) : depot(size_class).pop();
  }
  if (shelf.loose == nullptr) return ::operator new(size_of(size_class));
  shelf.room = 0;
  return take_loose(shelf);
}

[[gnu::noinline]] void make_room_and_put(void* block, std::size_t size_class) noexcept {
  if (!open_shelves()) return ::operator delete(block);
  Shelf& shelf = shelves[size_class];
  hand_over(std::exchange(shelf.batch, std::exchange(shelf.loose, nullptr)), size_class);
  shelf.room = batch_blocks;
  put_loose(shelf, block);
}

}  // namespace

// Never inlined: a caller that waits may resume on another thread, and must not keep this one's shelves.
[[gnu::noinline]] void* allocate_block(std::size_t size) {
  if (!is_pooled(size)) return ::operator new(size);
  Shelf& shelf = shelves[class_of(size)];
  return shelf.loose != nullptr ? take_loose(shelf) : restock_and_take(class_of(size));
}

[[gnu::noinline]] void free_block(void* block, std::size_t size) noexcept {
  if (!is_pooled(size)) return ::operator delete(block);
  Shelf& shelf = shelves[class_of(size)];
  if (shelf.room == 0) return make_room_and_put(block, class_of(size));
  put_loose(shelf, block);
}

}  // namespace errand::detail
