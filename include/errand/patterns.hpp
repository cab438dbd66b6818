#pragma once

// Patterns for when(). Besides these, a predicate on `const T&` fits where it returns true (a guard), and any other
// value fits where it compares equal. Patterns nest, and hold copies of their parts.

#include <errand/detail/matching.hpp>
#include <utility>

namespace errand {

inline constexpr detail::Anything anything;
inline constexpr detail::Anything _;

// Fits an aggregate, pair or tuple whose members, in order, fit the patterns. It takes one for each, up to 12.
template <class... Patterns>
constexpr detail::Fields<Patterns...> fields(Patterns... patterns) {
  return {{std::move(patterns)...}};
}

// Fits where the one member fits the pattern.
template <class Class, class Member, class Pattern>
constexpr detail::Field<Class, Member, Pattern> field(Member Class::*member, Pattern pattern) {
  return {member, std::move(pattern)};
}

}  // namespace errand
