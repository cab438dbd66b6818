// A slab is unused (the rest of the newest region), taken, warm (free, with its pages) or cold (free, without them).
// The books are under one mutex.

#include "memory/pages.hpp"

#include <sys/mman.h>

#include <boost/intrusive/list.hpp>
#include <memory>
#include <mutex>
#include <new>
#include <span>
#include <vector>

#include "support/clock.hpp"
#include "support/immortal.hpp"

namespace errand::detail {
namespace {

constexpr std::size_t region_size = std::size_t{16} << 20;
constexpr std::size_t slabs_per_region = region_size / slab_size;
constexpr std::size_t slabs_kept_ready = (std::size_t{8} << 20) / slab_size;
constexpr std::chrono::milliseconds keeping_time{20};
constexpr std::size_t slabs_per_trim = 32;  // A fraction of a millisecond.

class Pages {
 public:
  void* take() {
    const std::lock_guard guard{mutex_};
    if (!warm_.empty()) {
      void* const slab = &warm_.back();
      warm_.pop_back();
      return slab;
    }
    if (!cold_.empty()) {
      void* const slab = cold_.back();
      cold_.pop_back();
      return slab;
    }
    if (unused_.empty()) map_region();
    void* const slab = unused_.data();
    unused_ = unused_.subspan(slab_size);
    return slab;
  }

  void give_back(void* slab) noexcept {
    WarmSlab& warm = *new (slab) WarmSlab;
    std::unique_lock lock{mutex_};
    warm_.push_back(warm);
    cool_if_unkept(lock);
  }

  void count_keeper(int change) noexcept {
    std::unique_lock lock{mutex_};
    keepers_ += change;
    cool_if_unkept(lock);
  }

  bool trim() noexcept {
    std::unique_lock lock{mutex_};
    for (std::size_t count = 0; count < slabs_per_trim && has_surplus(); ++count) {
      if (real_now() - warm_.front().since < keeping_time) break;
      cool_oldest(lock);
    }
    return has_surplus() && keepers_ == 1;
  }

 private:
  struct WarmSlab : boost::intrusive::list_base_hook<> {
    Instant since = real_now();
  };

  bool has_surplus() const noexcept { return warm_.size() > slabs_kept_ready; }

  void cool_if_unkept(std::unique_lock<std::mutex>& lock) noexcept {
    while (keepers_ == 0 && has_surplus()) cool_oldest(lock);
  }

  void cool_oldest(std::unique_lock<std::mutex>& lock) noexcept {
    void* const slab = &warm_.front();
    warm_.pop_front();
    lock.unlock();
    madvise(slab, slab_size, MADV_DONTNEED);
    lock.lock();
    cold_.push_back(slab);
  }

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
  boost::intrusive::list<WarmSlab> warm_;  // Oldest first.
  std::vector<void*> cold_;
  std::size_t slabs_mapped_ = 0;
  int keepers_ = 0;
};

Pages& pages() {
  static Pages& instance = immortal([] { return Pages{}; });
  return instance;
}

}  // namespace

void* take_slab() { return pages().take(); }

void give_back_slab(void* slab) noexcept { pages().give_back(slab); }

SlabKeeper::SlabKeeper() noexcept { pages().count_keeper(+1); }

SlabKeeper::~SlabKeeper() { pages().count_keeper(-1); }

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): only a keeper may call it.
bool SlabKeeper::trim() noexcept { return pages().trim(); }

}  // namespace errand::detail
