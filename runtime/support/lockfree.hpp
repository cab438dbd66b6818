#pragma once

#include <boost/lockfree/queue.hpp>
#include <boost/lockfree/stack.hpp>
#include <cstddef>
#include <mutex>

#include "support/sanitizers.hpp"
#include "support/spin_lock.hpp"

namespace errand::detail {

// Pointers passed between threads through a Boost.Lockfree container. What was written before a push is visible
// after the pop that returns it.
//
// Boost guards against a recycled node with a tag of 16 bits, which can come round while a thread is preempted. Only a
// push takes a free node and only a pop frees one, so letting in one of each at a time rules that out. Pushers and
// poppers still never wait for each other. Sanitizers are kept out, since the containers read nodes speculatively
// and hide their pointers under those tags.
template <class T, class Container>
class alignas(cache_line) Lockfree {
 public:
  explicit Lockfree(std::size_t capacity) : items_((Unwatched{}, capacity)) {}

  // False if a fixed-size container is full. The other kind grows.
  bool push(T& item) {
    const std::lock_guard guard{pushing_};
    note_release(&item);
    const Unwatched unwatched;
    return items_.push(&item);
  }

  T* pop() noexcept {
    const std::lock_guard guard{popping_};
    const Unwatched unwatched;
    T* item = nullptr;
    if (!items_.pop(item)) return nullptr;
    note_acquire(item);
    return item;
  }

  // A hint.
  bool has_any() const noexcept {
    const Unwatched unwatched;
    return !items_.empty();
  }
  // Ordered against every push.
  bool has_any_for_certain() noexcept {
    const std::lock_guard guard{pushing_};
    return has_any();
  }

 private:
  SpinLock pushing_;
  SpinLock popping_;
  Container items_;
};

template <class T>
using SharedQueue = Lockfree<T, boost::lockfree::queue<T*>>;

// Bounded, and last in, first out: what comes back is what is most likely still in a cache.
template <class T>
using Depot = Lockfree<T, boost::lockfree::stack<T*, boost::lockfree::fixed_sized<true>>>;

}  // namespace errand::detail
