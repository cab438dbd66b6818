#pragma once

// Runs a receive: describes its clauses to the runtime, then calls the handler that was selected.

#include <array>
#include <cstddef>
#include <errand/detail/clauses.hpp>
#include <errand/detail/selection.hpp>
#include <errand/links.hpp>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

namespace errand::detail {

// Lets a guard look at a queued message as an AnyMessage, without taking it.
struct LentMessage {
  explicit LentMessage(Envelope& envelope) noexcept : message(EnvelopePtr{&envelope}) {}
  LentMessage(const LentMessage&) = delete;
  LentMessage& operator=(const LentMessage&) = delete;
  ~LentMessage() { std::ignore = std::move(message).release().release(); }

  AnyMessage message;
};

template <class R, class Handler, class... Message>
R invoke_as(Handler& handler, Message&&... message) {
  if constexpr (std::is_void_v<R>) {
    static_cast<void>(handler(std::forward<Message>(message)...));
  } else if constexpr (std::is_void_v<std::invoke_result_t<Handler&, Message...>>) {
    handler(std::forward<Message>(message)...);
    throw_handler_returned();
  } else {
    return handler(std::forward<Message>(message)...);
  }
}

template <class... Clauses>
class Dispatcher {
 public:
  explicit Dispatcher(Clauses&... clauses) noexcept : clauses_(clauses...) {}

  // `wait` is a ServerWait or a CallSite.
  template <class Wait>
  [[gnu::always_inline]] Selection select_for(Wait& wait) {
    Selection selection{};
    if constexpr (count_of<ClauseKind::message, Clauses...> == count) {
      selection = select(signature(), this, wait);
    } else {
      selection = select(signature(), this, limits_of(indices), wait);
    }
    if (selection.clause == Selection::must_unwind) throw Unwind{};
    return selection;
  }

  template <class R, std::size_t I = 0>
  R run(Selection selection) {
    if constexpr (I + 1 < count) {
      if (selection.clause != I) return run<R, I + 1>(selection);
    }
    auto& handler = detail::handler_of(std::get<I>(clauses_));
    if constexpr (Traits<I>::kind != ClauseKind::message) {
      return detail::invoke_as<R>(handler);
    } else if constexpr (std::is_same_v<typename Traits<I>::Message, AnyMessage>) {
      AnyMessage message{EnvelopePtr{selection.envelope}};
      return detail::invoke_as<R>(handler, static_cast<typename Traits<I>::Argument>(message));
    } else {
      using Opened = Letter<typename Traits<I>::Message>;
      const std::unique_ptr<Opened> letter{static_cast<Opened*>(selection.envelope)};
      return detail::invoke_as<R>(handler, static_cast<typename Traits<I>::Argument>(letter->value));
    }
  }

 private:
  static constexpr std::size_t count = sizeof...(Clauses);
  static constexpr std::make_index_sequence<count> indices{};

  template <std::size_t I>
  using Traits = TraitsOf<std::tuple_element_t<I, std::tuple<Clauses...>>>;

  static const Signature& signature() {
    static const struct Table {
      std::array<Alternative, count> alternatives = describe_all(indices);
      Signature signature{alternatives};
    } table;
    return table.signature;
  }

  template <std::size_t... I>
  static std::array<Alternative, count> describe_all(std::index_sequence<I...> /*indices*/) {
    return {describe<I>()...};
  }

  template <std::size_t I>
  static Alternative describe() {
    Alternative alternative;
    if constexpr (Traits<I>::kind == ClauseKind::message) {
      using Message = typename Traits<I>::Message;
      if constexpr (std::is_same_v<Message, AnyMessage>) {
        alternative.catches_all = true;
      } else {
        alternative.type = &message_type<Message>();
      }
      if constexpr (Traits<I>::guarded) alternative.guard = &guard<I>;
    }
    return alternative;
  }

  template <std::size_t I>
  static bool guard(void* dispatcher, Envelope& envelope) {
    using Message = typename Traits<I>::Message;
    auto& pattern = std::get<I>(static_cast<Dispatcher*>(dispatcher)->clauses_).pattern;
    if constexpr (std::is_same_v<Message, AnyMessage>) {
      return Traits<I>::fits(pattern, LentMessage{envelope}.message);
    } else {
      return Traits<I>::fits(pattern, contents<Message>(envelope));
    }
  }

  template <std::size_t... I>
  ReceiveLimits limits_of(std::index_sequence<I...> /*indices*/) const {
    ReceiveLimits limits;
    (add_limit<I>(limits), ...);
    return limits;
  }

  template <std::size_t I>
  void add_limit([[maybe_unused]] ReceiveLimits& limits) const {
    if constexpr (Traits<I>::kind == ClauseKind::after) {
      limits.after = std::get<I>(clauses_).limit;
      limits.after_clause = I;
    } else if constexpr (Traits<I>::kind == ClauseKind::deadline) {
      limits.deadline = std::get<I>(clauses_).point;
      limits.deadline_clause = I;
    }
  }

  std::tuple<Clauses&...> clauses_;
};

// The result of a receive that has already been reported as malformed. It converts to anything, so that no second
// error follows the first.
struct Malformed {
  template <class T>
  operator T() const;
};

template <class First, class... Rest>
auto common_result() {
  using R = typename TraitsOf<First>::Result;
  constexpr bool same = (std::is_same_v<R, typename TraitsOf<Rest>::Result> && ...);
  static_assert(same, "errand: all handlers of a receive must return the same type; or use receive_as<R>");
  return std::type_identity<std::conditional_t<same, R, Malformed>>{};
}

template <class... Clauses>
auto result_of() {
  if constexpr (well_formed<Clauses...>()) {
    return common_result<Clauses...>();
  } else {
    return std::type_identity<Malformed>{};
  }
}

template <class R, class... Clauses>
constexpr bool results_convert_to() {
  constexpr bool convert = ((std::is_void_v<R> || std::is_void_v<typename TraitsOf<Clauses>::Result> ||
                             std::is_convertible_v<typename TraitsOf<Clauses>::Result, R>)&&...);
  static_assert(convert, "errand: each handler of receive_as<R> must return void or something that converts to R");
  return convert;
}

template <class R, class... Clauses>
[[gnu::always_inline]] inline R run_receive(CallSite site, Clauses&... clauses) {
  if constexpr (!std::is_same_v<R, Malformed> && well_formed<Clauses...>()) {
    if constexpr (results_convert_to<R, Clauses...>()) {
      Dispatcher<Clauses...> dispatcher{clauses...};
      return dispatcher.template run<R>(dispatcher.select_for(site));
    }
  }
  __builtin_unreachable();  // A static_assert has failed.
}

template <class... Clauses>
[[gnu::always_inline]] inline decltype(auto) receive_at(CallSite site, Clauses&... clauses) {
  return detail::run_receive<typename decltype(result_of<Clauses...>())::type>(site, clauses...);
}

}  // namespace errand::detail
