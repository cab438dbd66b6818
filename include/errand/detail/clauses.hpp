#pragma once

// Reads the type of each clause of a receive, and says what is wrong with a malformed one.

#include <chrono>
#include <errand/detail/matching.hpp>
#include <errand/message.hpp>
#include <errand/time.hpp>
#include <functional>
#include <type_traits>

namespace errand {
template <class T>
class Call;
}

namespace errand::detail {

// A clause that is more than its handler.
struct Wrapper {};

template <class Pattern, class Handler>
struct When : Wrapper {
  mutable Pattern pattern;
  mutable Handler handler;
};

template <class Handler>
struct After : Wrapper {
  TimeLimit limit;
  mutable Handler handler;
};

template <class Handler>
struct Deadline : Wrapper {
  std::chrono::steady_clock::time_point point;
  mutable Handler handler;
};

template <class... Ts>
struct TypeList {};

template <class R, class... Parameters>
TypeList<Parameters...> parameters_in(const std::function<R(Parameters...)>&);

// Void for a generic or overloaded function object, and for what is not callable.
template <class Handler>
auto parameters_of() {
  if constexpr (requires(Handler handler) { std::function{std::move(handler)}; }) {
    return decltype(parameters_in(std::function{std::declval<Handler>()})){};
  }
}

// What a pattern is tried on.
template <class T>
const T& subject_of(const T& message) {
  return message;  // NOLINT(bugprone-return-const-ref-from-parameter)
}
template <class T>
const T& subject_of(const Call<T>& call) {
  return *call;
}
template <class T>
using Subject = std::remove_cvref_t<decltype(detail::subject_of(std::declval<const T&>()))>;

enum class ClauseKind { message, after, deadline };

enum class Fault { none, parameters, generic, bare_request, not_a_request, c_string, pattern, timeout_parameters };

template <class Handler, class Pattern, class Parameters = decltype(parameters_of<Handler>())>
struct MessageClause {
  static constexpr ClauseKind kind = ClauseKind::message;
  static constexpr Fault fault = std::is_void_v<Parameters> ? Fault::generic : Fault::parameters;
};

template <class T>
inline constexpr bool is_call_without_request = false;
template <class T>
inline constexpr bool is_call_without_request<Call<T>> = !concepts::Request<T>;

template <class Handler, class Pattern, class Parameter>
struct MessageClause<Handler, Pattern, TypeList<Parameter>> {
  using Message = std::remove_cvref_t<Parameter>;
  using Argument = std::conditional_t<std::is_reference_v<Parameter>, Parameter, Message&&>;
  using Result = std::invoke_result_t<Handler&, Argument>;

  static constexpr ClauseKind kind = ClauseKind::message;
  static constexpr bool guarded = !std::is_same_v<Pattern, Anything>;
  static constexpr Fault fault = [] {
    if constexpr (concepts::Request<Message>) {
      return Fault::bare_request;
    } else if constexpr (is_call_without_request<Message>) {
      return Fault::not_a_request;
    } else if constexpr (is_c_string<Message>) {
      return Fault::c_string;
    } else {
      return Matcher<Pattern, Subject<Message>>::valid ? Fault::none : Fault::pattern;
    }
  }();

  static bool fits(Pattern& pattern, const Message& message) {
    return Matcher<Pattern, Subject<Message>>::fits(pattern, detail::subject_of(message));
  }
};

template <class Handler, ClauseKind Kind>
struct TimeoutClause {
  static constexpr ClauseKind kind = Kind;
  static constexpr Fault fault = Fault::timeout_parameters;
};

template <std::invocable Handler, ClauseKind Kind>
struct TimeoutClause<Handler, Kind> {
  using Result = std::invoke_result_t<Handler&>;
  static constexpr ClauseKind kind = Kind;
  static constexpr Fault fault = Fault::none;
};

template <class Clause>
struct ClauseTraits : MessageClause<Clause, Anything> {};
template <class Pattern, class Handler>
struct ClauseTraits<When<Pattern, Handler>> : MessageClause<Handler, Pattern> {};
template <class Handler>
struct ClauseTraits<After<Handler>> : TimeoutClause<Handler, ClauseKind::after> {};
template <class Handler>
struct ClauseTraits<Deadline<Handler>> : TimeoutClause<Handler, ClauseKind::deadline> {};

template <class Clause>
using TraitsOf = ClauseTraits<std::decay_t<Clause>>;

template <class Clause>
auto& handler_of(Clause& clause) {
  if constexpr (std::is_base_of_v<Wrapper, Clause>) {
    return clause.handler;
  } else {
    return clause;
  }
}

template <Fault Found>
constexpr bool report() {
  static_assert(Found != Fault::generic,
                "errand: a clause must be a function that names the type of its message; auto is not allowed");
  static_assert(Found != Fault::parameters, "errand: a clause must take exactly one parameter, the message");
  static_assert(Found != Fault::bare_request, "errand: a type with a reply_type is received as Call<T>");
  static_assert(Found != Fault::not_a_request, "errand: Call<T> needs a T that declares a reply_type");
  static_assert(Found != Fault::c_string, "errand: a C string is sent as std::string, so receive that");
  static_assert(Found != Fault::pattern,
                "errand: the pattern does not suit the handler's message: it must be a predicate on const T& (for a "
                "Call<T> too), a comparable "
                "value, field(), or fields() with one pattern for each member");
  static_assert(Found != Fault::timeout_parameters, "errand: the handler of after() or deadline() takes no parameter");
  return Found == Fault::none;
}

template <ClauseKind Kind, class... Clauses>
inline constexpr int count_of = (0 + ... + (TraitsOf<Clauses>::kind == Kind ? 1 : 0));

template <class... Clauses>
constexpr bool well_formed() {
  constexpr bool one_of_each =
      count_of<ClauseKind::after, Clauses...> <= 1 && count_of<ClauseKind::deadline, Clauses...> <= 1;
  static_assert(sizeof...(Clauses) > 0, "errand: receive needs at least one clause");
  static_assert(one_of_each, "errand: receive takes at most one after() and one deadline()");
  return sizeof...(Clauses) > 0 && one_of_each && (report<TraitsOf<Clauses>::fault>() && ...);
}

}  // namespace errand::detail
