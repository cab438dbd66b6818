#pragma once

#include <concepts>
#include <cstddef>
#include <errand/detail/members.hpp>
#include <functional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace errand::detail {

struct Anything {};

template <class... Patterns>
struct Fields {
  std::tuple<Patterns...> patterns;
};

template <class Class, class Member, class Pattern>
struct Field {
  Member Class::*member;
  Pattern pattern;
};

template <class T>
concept Number = std::integral<T> && (sizeof(T) > 1) && std::same_as<T, std::common_type_t<T, short>>;

// Matcher<Pattern, T>::valid says whether the pattern can be tried on a T at all, and fits() tries it.
template <class Pattern, class T>
struct Matcher {
  static constexpr bool is_guard = std::predicate<Pattern&, const T&>;
  static constexpr bool valid = is_guard || requires(const T& value, const Pattern& pattern) {
    { value == pattern } -> std::convertible_to<bool>;
  };

  static bool fits(Pattern& pattern, const T& value) {
    if constexpr (is_guard) {
      return std::invoke(pattern, value);
    } else if constexpr (Number<T> && Number<Pattern>) {
      return std::cmp_equal(value, pattern);
    } else if constexpr (std::is_same_v<Pattern, const char*> && std::is_same_v<std::remove_extent_t<T>, char>) {
      const std::string_view buffer{value, std::extent_v<T>};
      return buffer.substr(0, buffer.find('\0')) == pattern;
    } else if constexpr (std::is_same_v<Pattern, const char*> && std::is_convertible_v<T, const char*>) {
      return value != nullptr && std::string_view{value} == pattern;
    } else {
      return value == pattern;
    }
  }
};

template <class T>
struct Matcher<Anything, T> {
  static constexpr bool valid = true;
  static bool fits(Anything /*pattern*/, const T& /*value*/) { return true; }
};

template <class Class, class Member, class Pattern, class T>
struct Matcher<Field<Class, Member, Pattern>, T> {
  using Inner = Matcher<Pattern, std::remove_cv_t<Member>>;
  static constexpr bool valid = std::is_base_of_v<Class, T> && Inner::valid;
  static bool fits(Field<Class, Member, Pattern>& field, const T& value) {
    return Inner::fits(field.pattern, value.*field.member);
  }
};

template <class... Patterns, class T>
struct Matcher<Fields<Patterns...>, T> {
  static constexpr std::size_t count = sizeof...(Patterns);

  struct AllValid {
    template <class... Members>
    std::bool_constant<(Matcher<Patterns, Members>::valid && ...)> operator()(const Members&... /*members*/) const {
      return {};
    }
  };

  static constexpr bool valid = [] {
    if constexpr (may_have_members<T, count>()) {
      return decltype(visit_members<count>(std::declval<const T&>(), AllValid{}))::value;
    } else {
      return false;
    }
  }();

  template <std::size_t... I, class... Members>
  static bool all_fit(std::tuple<Patterns...>& patterns, std::index_sequence<I...> /*indices*/,
                      const Members&... members) {
    return (Matcher<Patterns, Members>::fits(std::get<I>(patterns), members) && ...);
  }

  static bool fits(Fields<Patterns...>& fields, const T& value) {
    return visit_members<count>(value, [&](const auto&... members) {
      return all_fit(fields.patterns, std::make_index_sequence<count>{}, members...);
    });
  }
};

}  // namespace errand::detail
