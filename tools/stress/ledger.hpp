#pragma once

#include <atomic>
#include <utility>

namespace stress {

// Counts the objects that hold one. Each is made once and must be destroyed once, however often it moves.
class Counted {
 public:
  explicit Counted(std::atomic<long>& live) noexcept : live_(&live) { live.fetch_add(1, std::memory_order_relaxed); }
  Counted(Counted&& other) noexcept : live_(std::exchange(other.live_, nullptr)) {}
  ~Counted() {
    if (live_ != nullptr) live_->fetch_sub(1, std::memory_order_relaxed);
  }

 private:
  std::atomic<long>* live_;
};

// A counter that orders nothing, so that it cannot hide a race from ThreadSanitizer.
class Tally {
 public:
  void add(long count = 1) noexcept { count_.fetch_add(count, std::memory_order_relaxed); }
  long total() const noexcept { return count_.load(std::memory_order_relaxed); }

 private:
  std::atomic<long> count_{0};
};

// Whether the page of `address` is still mapped and in memory.
bool is_resident(const void* address);

}  // namespace stress
