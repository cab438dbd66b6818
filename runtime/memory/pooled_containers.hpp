#pragma once

#include <cstddef>
#include <errand/detail/pooled.hpp>
#include <functional>
#include <map>
#include <set>
#include <utility>

namespace errand::detail {

template <class T>
struct PoolAllocator {
  using value_type = T;

  PoolAllocator() = default;
  template <class Other>
  PoolAllocator(const PoolAllocator<Other>& /*other*/) noexcept {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_block(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) noexcept { free_block(block, count * sizeof(T)); }
  bool operator==(const PoolAllocator&) const = default;
};

// Trees, because they cost nothing while empty, and never pause to rehash under a spin lock.
template <class Key>
using PooledSet = std::set<Key, std::less<>, PoolAllocator<Key>>;
template <class Key, class Value>
using PooledMap = std::map<Key, Value, std::less<>, PoolAllocator<std::pair<const Key, Value>>>;

}  // namespace errand::detail
