// A slab is unused (the rest of the newest region), taken, warm (free, with its pages) or cold (free, without them).
// The books are under one mutex.

#include "memory/pages.hpp"

#include <sys/mman.h>

#include <memory>
#include <mutex>
#include <new>
#include <span>
#include <vector>

#include "support/immortal.hpp"

namespace errand::detail {
namespace {

constexpr std::size_t region_size = std::size_t{16} << 20;
constexpr std::size_t slabs_per_region = region_size / slab_size;
constexpr std::size_t max_warm_slabs = (std::size_t{8} << 20) / slab_size;

class Pages {
 public:
  Pages() { warm_.reserve(max_warm_slabs); }

  void* take() {
    const std::lock_guard guard{mutex_};
    if (std::vector<void*>& free = warm_.empty() ? cold_ : warm_; !free.empty()) {
      void* const slab = free.back();
      free.pop_back();
      return slab;
    }
    if (unused_.empty()) map_region();
    void* const slab = unused_.data();
    unused_ = unused_.subspan(slab_size);
    return slab;
  }

  void give_back(void* slab) noexcept {
    std::unique_lock lock{mutex_};
    if (warm_.size() < max_warm_slabs) return warm_.push_back(slab);
    lock.unlock();
    madvise(slab, slab_size, MADV_DONTNEED);
    lock.lock();
    cold_.push_back(slab);
  }

 private:
  // Near a limit on memory, a smaller region may still fit.
  void map_region() {
    const std::size_t slabs = slabs_mapped_ + slabs_per_region;
    if (cold_.capacity() < slabs) cold_.reserve(2 * slabs);  // So that giving back cannot fail.

    for (std::size_t size = region_size; size >= slab_size; size /= 4) {
      std::size_t space = size + slab_size;
      void* region = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (region == MAP_FAILED) continue;
      madvise(region, space, MADV_NOHUGEPAGE);  // Or the kernel would fill in the slabs that were given back.
      unused_ = {static_cast<std::byte*>(std::align(slab_size, size, region, space)), size};
      slabs_mapped_ += size / slab_size;
      return;
    }
    throw std::bad_alloc{};
  }

  std::mutex mutex_;
  std::span<std::byte> unused_;
  std::vector<void*> warm_;
  std::vector<void*> cold_;
  std::size_t slabs_mapped_ = 0;
};

Pages& pages() {
  static Pages& instance = immortal([] { return Pages{}; });
  return instance;
}

}  // namespace

void* take_slab() { return pages().take(); }

void give_back_slab(void* slab) noexcept { pages().give_back(slab); }

}  // namespace errand::detail
