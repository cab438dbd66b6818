#pragma once

#include <cstddef>
#include <errand/detail/atomic.hpp>

namespace errand::detail {

inline constexpr auto relaxed = std::memory_order_relaxed;
inline constexpr auto acquire = std::memory_order_acquire;
inline constexpr auto release = std::memory_order_release;
inline constexpr auto acq_rel = std::memory_order_acq_rel;
inline constexpr auto seq_cst = std::memory_order_seq_cst;

inline constexpr std::size_t cache_line = 64;

template <auto Function, class... Arguments>
[[gnu::noinline, gnu::cold]] auto call_out_of_line(Arguments... arguments) {
  return Function(arguments...);
}

// Compiles a hot, always inlined function twice, so that the usual copy need not ask at each atomic whether there is a
// sanitizer to tell.
template <auto Function, class... Arguments>
[[gnu::always_inline]] inline auto call_hot(Arguments... arguments) {
  if (blind_tsan != nullptr) return call_out_of_line<Function>(arguments...);
  return Function(arguments...);
}

}  // namespace errand::detail
