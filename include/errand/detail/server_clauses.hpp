#pragma once

// Turns a server's clauses, which take the state first, into ordinary ones that refer to it.

#include <errand/detail/clauses.hpp>
#include <errand/receive.hpp>
#include <type_traits>
#include <utility>

namespace errand::detail {

// The parameter that takes the message: the second of two, or the only one. Void if there is no such thing.
template <class State, class Parameters>
struct MessageParameter : std::type_identity<void> {};
template <class State, class Parameter>
struct MessageParameter<State, TypeList<Parameter>> : std::type_identity<Parameter> {};
template <class State, class First, class Parameter>
  requires std::is_lvalue_reference_v<First> && std::is_convertible_v<State&, First>
struct MessageParameter<State, TypeList<First, Parameter>> : std::type_identity<Parameter> {};

template <class State, class Handler>
using MessageParameterOf = typename MessageParameter<State, decltype(parameters_of<Handler>())>::type;

template <class Message, class Result>
inline constexpr bool is_reply_to = false;
template <concepts::Request T, class Result>
inline constexpr bool is_reply_to<Call<T>, Result> =
    !std::is_void_v<Result> && std::is_same_v<std::remove_cvref_t<Result>, typename T::reply_type>;

// Stands in for a clause that has been reported, so that no second error follows.
inline constexpr auto reported_clause = [](Anything /*never_sent*/) {};

template <class State, class Handler>
auto bind_handler(State& state, Handler& handler) {
  using Parameter = MessageParameterOf<State, Handler>;
  static_assert(!std::is_void_v<Parameter>,
                "errand: a server's handler takes (State&, message) or (message), and names their types");
  if constexpr (std::is_void_v<Parameter>) {
    return reported_clause;
  } else {
    using Argument = std::conditional_t<std::is_reference_v<Parameter>, Parameter, Parameter&&>;
    static_assert(
        !is_reply_to<std::remove_cvref_t<Parameter>, typename decltype(std::function{std::move(handler)})::result_type>,
        "errand: what a server's handler returns goes nowhere; answer a Call with reply()");
    return [&state, &handler](Argument message) {
      if constexpr (std::is_invocable_v<Handler&, State&, Argument>) {
        handler(state, std::forward<Argument>(message));
      } else {
        static_cast<void>(state);
        handler(std::forward<Argument>(message));
      }
    };
  }
}

template <class T, class State, class Pattern>
auto bind_pattern(const State& state, Pattern& pattern) {
  if constexpr (std::predicate<Pattern&, const State&, const T&>) {
    return [&state, &pattern](const T& message) -> bool { return pattern(state, message); };
  } else if constexpr (Matcher<Pattern, T>::valid) {
    return [&pattern](const T& message) { return Matcher<Pattern, T>::fits(pattern, message); };
  } else if constexpr (std::predicate<Pattern&, const State&>) {
    return [&state, &pattern](const T& /*message*/) -> bool { return pattern(state); };
  } else {
    return Fields<>{};  // Suits nothing, so receive reports it.
  }
}

// `first` runs before the handler.
template <class State, class Handler>
auto bind_timeout_handler(State& state, Handler& handler, auto first) {
  if constexpr (std::is_invocable_v<Handler&, State&>) {
    return [&state, &handler, first] { first(), void(handler(state)); };
  } else if constexpr (std::is_invocable_v<Handler&>) {
    return [&handler, first] { first(), void(handler()); };
  } else {
    return std::ref(handler);  // Receive reports it.
  }
}

template <class State, class Handler>
auto bind_clause(State& state, Handler& handler) {
  return bind_handler(state, handler);
}

template <class State, class Pattern, class Handler>
auto bind_clause(State& state, When<Pattern, Handler>& clause) {
  using Message = std::remove_cvref_t<MessageParameterOf<State, Handler>>;
  if constexpr (std::is_void_v<Message>) {
    return bind_handler(state, clause.handler);
  } else {
    return errand::when(bind_pattern<Subject<Message>>(state, clause.pattern), bind_handler(state, clause.handler));
  }
}

// A point in time fires once. It stays reached, so the server would otherwise do nothing else.
template <class State, class Handler>
auto bind_clause(State& state, After<Handler>& clause) {
  const auto spend = [&clause] {
    if (clause.limit.is_point()) clause.limit = std::chrono::steady_clock::time_point::max();
  };
  return errand::after(clause.limit, bind_timeout_handler(state, clause.handler, spend));
}

template <class State, class Handler>
auto bind_clause(State& state, Deadline<Handler>& clause) {
  const auto spend = [&clause] { clause.point = std::chrono::steady_clock::time_point::max(); };
  return errand::deadline(clause.point, bind_timeout_handler(state, clause.handler, spend));
}

// Whether it is a clause that has no parameter for a state.
template <class Clause>
concept StatelessClause = requires { typename TraitsOf<Clause>::Result; };

template <class T, class Clause>
constexpr bool takes() {
  if constexpr (requires { typename TraitsOf<Clause>::Message; }) {
    return std::is_same_v<typename TraitsOf<Clause>::Message, T>;
  } else {
    return false;
  }
}

}  // namespace errand::detail
