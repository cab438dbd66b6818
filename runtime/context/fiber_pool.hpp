#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <utility>

#include "context/fiber.hpp"

namespace errand::detail {

// A runtime's idle fibers, shared by its threads.
//
// An idle fiber is suspended, in a bounded depot; past the bound it is destroyed and its memory returned. Each worker
// has a depot, and turns to the others' only when its own is empty. A depot orders each hand-over, and call_once the
// creation of each size's stock.
class FiberPool {
 public:
  explicit FiberPool(Context::Entry entry, unsigned workers = 1) noexcept;
  ~FiberPool();

  // Throws if no stack can be had.
  Fiber& take(StackClass stack_class, unsigned worker = 0);
  void give_back(Fiber& fiber, unsigned worker = 0) noexcept;

 private:
  struct Stock;

  Context::Entry entry_;
  unsigned workers_;
  std::array<std::once_flag, stack_classes> stocked_;
  std::array<std::unique_ptr<Stock>, stack_classes> stocks_;
};

// One thread's few hottest idle fibers, in front of the pool.
class FiberCache {
 public:
  FiberCache(FiberPool& pool, unsigned worker) noexcept : pool_(pool), worker_(worker) {}

  Fiber* take_cached(StackClass stack_class) noexcept {
    Shelf& shelf = shelves_[stack_class];
    if (shelf.top == nullptr) return nullptr;
    --shelf.count;
    return std::exchange(shelf.top, shelf.top->next_cached);
  }

  Fiber& take(StackClass stack_class) {
    Fiber* const cached = take_cached(stack_class);
    return cached != nullptr ? *cached : pool_.take(stack_class, worker_);
  }

  // `fiber` itself always stays in this cache, so it may be the one that is still running.
  void put(Fiber& fiber) noexcept {
    Shelf& shelf = shelves_[fiber.stack_class];
    if (shelf.count * stack_size_of(fiber.stack_class) >= cached_bytes) {
      pool_.give_back(*take_cached(fiber.stack_class), worker_);
    }
    fiber.next_cached = std::exchange(shelf.top, &fiber);
    ++shelf.count;
  }

  void flush() noexcept;

 private:
  static constexpr std::size_t cached_bytes = std::size_t{8} << 20;

  struct Shelf {
    Fiber* top = nullptr;
    std::size_t count = 0;
  };

  FiberPool& pool_;
  unsigned worker_;
  std::array<Shelf, stack_classes> shelves_{};
};

}  // namespace errand::detail
