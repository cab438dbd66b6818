#include "context/stack_slabs.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>
#include <utility>

namespace errand::detail {
namespace {

constexpr std::size_t stack_slab_size = std::size_t{20} << 20;
constexpr std::size_t max_untrimmed_slabs = 16;
constexpr int madv_guard_install = 102;  // Linux 6.13.

// An emulator may report success for advice that it ignores, so the first guard is checked by having the kernel read
// it.
bool install_guard_marker(std::byte* guard) {
  if (madvise(guard, guard_size, madv_guard_install) != 0) return false;
  static const bool markers_work = access(reinterpret_cast<const char*>(guard), F_OK) != 0 && errno == EFAULT;
  return markers_work;
}

// A marker lives in the page table. Without one, each guard splits the mapping, and mappings are limited.
bool install_guard(std::byte* guard) {
  return install_guard_marker(guard) || mprotect(guard, guard_size, PROT_NONE) == 0;
}

}  // namespace

StackSlabs::StackSlabs(std::size_t stack_size)
    : slot_size_(guard_size + std::max(stack_size, static_cast<std::size_t>(getpagesize()))),
      slots_per_slab_(std::clamp<std::size_t>(stack_slab_size / slot_size_, 1, 64)),
      all_slots_(~std::uint64_t{0} >> (64 - slots_per_slab_)) {
  untrimmed_.reserve(max_untrimmed_slabs);
}

std::span<std::byte> StackSlabs::take() {
  std::unique_lock lock{mutex_};
  if (with_room_.empty()) map_slab();
  auto& [base, slab] = *with_room_.begin();
  const int index = std::countr_zero(slab.free);
  const std::uint64_t bit = std::uint64_t{1} << index;
  std::byte* const slot = base + static_cast<std::size_t>(index) * slot_size_;
  const bool guarded = (slab.guarded & bit) != 0;
  slab.free &= ~bit;
  if (slab.free == 0) full_.insert(with_room_.extract(with_room_.begin()));
  lock.unlock();

  if (!guarded && !install_guard(slot)) {
    const int error = errno;
    mark_free(slot, false);
    throw std::system_error{
        error, std::generic_category(),
        "cannot guard another stack: raise vm.max_map_count, or use Linux 6.13 or newer without mlockall"};
  }
  return {slot + guard_size, slot_size_ - guard_size};
}

void StackSlabs::give_back(std::byte* stack_bottom) noexcept { mark_free(stack_bottom - guard_size, true); }

void StackSlabs::map_slab() {
  const std::size_t size = slots_per_slab_ * slot_size_;
  Slabs::node_type entry = Slabs{{nullptr, Slab{.free = all_slots_}}}.extract(nullptr);  // Before anything is mapped.
  void* const base =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (base == MAP_FAILED) {
    throw std::system_error{errno, std::generic_category(),
                            "cannot map another stack: check ulimit -v, vm.overcommit_memory and vm.max_map_count"};
  }
  madvise(base, size, MADV_NOHUGEPAGE);
  entry.key() = static_cast<std::byte*>(base);
  with_room_.insert(std::move(entry));
}

void StackSlabs::mark_free(std::byte* slot, bool guarded) noexcept {
  const std::size_t size = slots_per_slab_ * slot_size_;
  std::unique_lock lock{mutex_};
  if (const auto above = full_.upper_bound(slot); above != full_.begin() && slot < std::prev(above)->first + size) {
    with_room_.insert(full_.extract(std::prev(above)));
  }
  const auto owner = std::prev(with_room_.upper_bound(slot));
  std::byte* const base = owner->first;
  Slab& slab = owner->second;
  const std::uint64_t bit = std::uint64_t{1} << (static_cast<std::size_t>(slot - base) / slot_size_);
  slab.free |= bit;
  slab.touched |= bit;
  if (guarded) slab.guarded |= bit;
  if (slab.free != all_slots_) return trim_later(base);
  std::erase(untrimmed_, base);
  with_room_.erase(owner);
  lock.unlock();
  munmap(base, size);
}

void StackSlabs::trim_later(std::byte* base) noexcept {
  if (std::ranges::find(untrimmed_, base) != untrimmed_.end()) return;
  if (untrimmed_.size() == max_untrimmed_slabs) {
    if (const auto oldest = with_room_.find(untrimmed_.front()); oldest != with_room_.end()) {
      // One call for each run of neighbours. The guards between them survive it.
      Slab& slab = oldest->second;
      for (std::uint64_t left = std::exchange(slab.touched, 0) & slab.free; left != 0;) {
        const auto first = static_cast<std::size_t>(std::countr_zero(left));
        const auto count = static_cast<std::size_t>(std::countr_one(left >> first));
        madvise(oldest->first + first * slot_size_, count * slot_size_, MADV_DONTNEED);
        left &= left + (std::uint64_t{1} << first);
      }
    }
    untrimmed_.erase(untrimmed_.begin());
  }
  untrimmed_.push_back(base);
}

}  // namespace errand::detail
