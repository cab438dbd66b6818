#pragma once

#include <atomic>
#include <cstddef>

namespace errand::detail {

// Every atomic in the runtime is declared through this alias, so that a model checker can substitute its own.
template <class T>
using Atomic = std::atomic<T>;

inline constexpr auto relaxed = std::memory_order_relaxed;
inline constexpr auto acquire = std::memory_order_acquire;
inline constexpr auto release = std::memory_order_release;
inline constexpr auto acq_rel = std::memory_order_acq_rel;

inline constexpr std::size_t cache_line = 64;

}  // namespace errand::detail
