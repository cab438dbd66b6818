#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace errand::detail {

inline constexpr std::size_t max_members = 12;

// Calls `visit` with the N members of an aggregate, pair or tuple. The caller knows N, so it need not be guessed.
template <std::size_t N, class T, class Visit>
auto visit_members(const T& whole, Visit visit) {
#define ERRAND_VISIT_IF(count, ...)    \
  if constexpr (N == (count)) {        \
    const auto& [__VA_ARGS__] = whole; \
    return visit(__VA_ARGS__);         \
  }
  ERRAND_VISIT_IF(1, a)
  ERRAND_VISIT_IF(2, a, b)
  ERRAND_VISIT_IF(3, a, b, c)
  ERRAND_VISIT_IF(4, a, b, c, d)
  ERRAND_VISIT_IF(5, a, b, c, d, e)
  ERRAND_VISIT_IF(6, a, b, c, d, e, f)
  ERRAND_VISIT_IF(7, a, b, c, d, e, f, g)
  ERRAND_VISIT_IF(8, a, b, c, d, e, f, g, h)
  ERRAND_VISIT_IF(9, a, b, c, d, e, f, g, h, i)
  ERRAND_VISIT_IF(10, a, b, c, d, e, f, g, h, i, j)
  ERRAND_VISIT_IF(11, a, b, c, d, e, f, g, h, i, j, k)
  ERRAND_VISIT_IF(12, a, b, c, d, e, f, g, h, i, j, k, l)
#undef ERRAND_VISIT_IF
}

// Whether an aggregate can be initialised from N pairs of braces, one for each member.
template <class T, std::size_t N>
constexpr bool takes_initialisers() {
#define ERRAND_TAKES_IF(count, ...) \
  if constexpr (N == (count)) return requires { T{__VA_ARGS__}; };
  ERRAND_TAKES_IF(1, {})
  ERRAND_TAKES_IF(2, {}, {})
  ERRAND_TAKES_IF(3, {}, {}, {})
  ERRAND_TAKES_IF(4, {}, {}, {}, {})
  ERRAND_TAKES_IF(5, {}, {}, {}, {}, {})
  ERRAND_TAKES_IF(6, {}, {}, {}, {}, {}, {})
  ERRAND_TAKES_IF(7, {}, {}, {}, {}, {}, {}, {})
  ERRAND_TAKES_IF(8, {}, {}, {}, {}, {}, {}, {}, {})
  ERRAND_TAKES_IF(9, {}, {}, {}, {}, {}, {}, {}, {}, {})
  ERRAND_TAKES_IF(10, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})
  ERRAND_TAKES_IF(11, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})
  ERRAND_TAKES_IF(12, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})
#undef ERRAND_TAKES_IF
  return false;
}

template <class T>
struct AnyBaseOf {
  template <class Base>
    requires(std::is_base_of_v<Base, T> && !std::is_same_v<Base, T>)
  operator Base() const;
};

// For a readable error. Where there is a base, or a member has no default, there is no telling, and the compiler
// reports a wrong count.
template <class T, std::size_t N>
constexpr bool may_have_members() {
  if constexpr (N == 0 || N > max_members || !std::is_class_v<T>) {
    return false;
  } else if constexpr (requires { std::tuple_size<T>::value; }) {  // NOLINT(modernize-type-traits)
    return std::tuple_size_v<T> == N;
  } else if constexpr (!std::is_aggregate_v<T> || requires { T{AnyBaseOf<T>{}}; }) {
    return true;
  } else {
    return !requires { T{}; } || (takes_initialisers<T, N>() && !takes_initialisers<T, N + 1>());
  }
}

}  // namespace errand::detail
