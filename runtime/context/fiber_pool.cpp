#include "context/fiber_pool.hpp"

#include <algorithm>
#include <deque>

#include "support/atomic.hpp"
#include "support/lockfree.hpp"
#include "support/memory_reserve.hpp"
#include "support/per_cpu.hpp"

namespace errand::detail {
namespace {

constexpr std::size_t depot_bytes = std::size_t{256} << 20;
constexpr std::size_t max_depot_fibers = 1024;

// Stack tops at one offset in their pages would all compete for the same few cache sets. The largest offset still
// leaves a parked process room in its first page.
std::size_t stagger(std::span<std::byte> stack) {
  constexpr std::size_t offsets = 23;  // Prime, so that evenly spaced stacks get all of them.
  return reinterpret_cast<std::uintptr_t>(stack.data()) / min_stack_size % offsets * cache_line;
}

}  // namespace

struct FiberPool::Stock {
  Stock(std::size_t stack_size, unsigned workers) : slabs(stack_size) {
    const std::size_t bound = std::min(depot_bytes / stack_size, max_depot_fibers) / std::min(workers, 8U);
    while (depots.size() < std::min<std::size_t>(workers, cpu_shards))
      depots.emplace_back(std::max<std::size_t>(bound, 1));
  }

  ~Stock() {
    while (Fiber* fiber = take_idle(0)) destroy(*fiber);
  }

  Depot<Fiber>& depot_of(std::size_t worker) noexcept { return depots[worker % depots.size()]; }

  Fiber* take_idle(std::size_t worker) noexcept {
    for (std::size_t step = 0; step < depots.size(); ++step) {
      Depot<Fiber>& depot = depot_of(worker + step);
      if (Fiber* fiber = depot.has_any() ? depot.pop() : nullptr) return fiber;
    }
    return nullptr;
  }

  void destroy(Fiber& fiber) noexcept {
    std::byte* const bottom = fiber.stack().data();
    fiber.~Fiber();
    slabs.give_back(bottom);
  }

  StackSlabs slabs;
  std::deque<Depot<Fiber>> depots;
};

FiberPool::FiberPool(Context::Entry entry, unsigned workers) noexcept : entry_(entry), workers_(workers) {}

FiberPool::~FiberPool() = default;

Fiber& FiberPool::take(StackClass stack_class, unsigned worker) {
  std::unique_ptr<Stock>& stock = stocks_[stack_class];
  // To unwind through call_once, glibc first loads a library, and aborts if it has no memory for that.
  const auto make_stock = [&] { stock = std::make_unique<Stock>(stack_size_of(stack_class), workers_); };
  std::call_once(stocked_[stack_class], [&] { insist(make_stock); });
  if (Fiber* idle = stock->take_idle(worker)) return *idle;

  static_assert(sizeof(Fiber) <= cache_line);
  const std::span<std::byte> memory = stock->slabs.take();
  const std::span<std::byte> stack = memory.first(memory.size() - stagger(memory) - cache_line);
  return *new (stack.data() + stack.size()) Fiber{stack, entry_, stack_class};
}

void FiberPool::give_back(Fiber& fiber, unsigned worker) noexcept {
  Stock& stock = *stocks_[fiber.stack_class];
  if (!stock.depot_of(worker).push(fiber)) stock.destroy(fiber);
}

void FiberCache::flush() noexcept {
  for (StackClass stack_class = 0; stack_class < stack_classes; ++stack_class) {
    while (Fiber* fiber = take_cached(stack_class)) pool_.give_back(*fiber, worker_);
  }
}

}  // namespace errand::detail
