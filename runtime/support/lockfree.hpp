#pragma once

#include <boost/lockfree/queue.hpp>
#include <boost/lockfree/stack.hpp>
#include <cstddef>

#include "support/sanitizers.hpp"

#if ERRAND_TSAN
extern "C" void AnnotateIgnoreWritesBegin(const char* file, int line);  // NOLINT(readability-identifier-naming)
extern "C" void AnnotateIgnoreWritesEnd(const char* file, int line);    // NOLINT(readability-identifier-naming)
#endif

namespace errand::detail {

// Pointers passed between threads through a Boost.Lockfree container. What was written before a push is visible
// after the pop that returns it.
template <class T, class Container>
class Lockfree {
 public:
  explicit Lockfree(std::size_t capacity) : items_(capacity) {}

  // False if a fixed-size container is full. The other kind grows.
  bool push(T& item) {
    [[maybe_unused]] const SpeculativeAccess access;
    return items_.push(&item);
  }

  T* pop() noexcept {
    [[maybe_unused]] const SpeculativeAccess access;
    T* item = nullptr;
    return items_.pop(item) ? item : nullptr;
  }

 private:
  // These containers read nodes that may be recycled under them, and discard the value if so. ThreadSanitizer is told
  // to pass over their plain accesses; it still sees their atomics.
  struct SpeculativeAccess {
#if ERRAND_TSAN
    SpeculativeAccess() { AnnotateIgnoreWritesBegin(__FILE__, __LINE__); }
    ~SpeculativeAccess() { AnnotateIgnoreWritesEnd(__FILE__, __LINE__); }
#endif
  };

  Container items_;
};

template <class T>
using SharedQueue = Lockfree<T, boost::lockfree::queue<T*>>;

// Bounded, and last in, first out: what comes back is what is most likely still in a cache.
template <class T>
using Depot = Lockfree<T, boost::lockfree::stack<T*, boost::lockfree::fixed_sized<true>>>;

}  // namespace errand::detail
