#pragma once

#include <errand/detail/pooled.hpp>
#include <errand/links.hpp>
#include <errand/reason.hpp>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace errand::detail {

// What a process runs.
class Body : public Pooled {
 public:
  // A body that has hibernated has parked its process without a stack, and is run again when that is woken.
  enum class Progress : bool { finished, hibernated };

  virtual ~Body() = default;
  // Sets `failure` if the body throws.
  virtual Progress run(Reason& failure) noexcept = 0;

 protected:
  // Unwinding costs a great deal per frame, so exceptions are caught in the very frame that calls the user's code.
  template <class Steps>
  [[gnu::always_inline]] static Progress catching(Reason& failure, Steps steps) noexcept {
    try {
      return steps();
    } catch (const Unwind&) {
      failure = foreign_exit();  // For the process's own exit, the reason that it has sealed takes precedence.
    } catch (const std::exception& error) {
      failure = current_error(&error);
    } catch (...) {
      failure = current_error(nullptr);
    }
    return Progress::finished;
  }

 private:
  static const Reason& foreign_exit();
};

// The base of a function object that has a body() of its own kind.
struct MakesOwnBody {};

using BodyPtr = std::unique_ptr<Body>;

template <class Function, class... Arguments>
class BoundBody final : public Body {
 public:
  template <class... Parts>
  explicit BoundBody(Parts&&... parts) : parts_(std::forward<Parts>(parts)...) {}

  Progress run(Reason& failure) noexcept override {
    return catching(failure, [this] {
      std::apply([](auto&... parts) { static_cast<void>(std::invoke(std::move(parts)...)); }, parts_);
      return Progress::finished;
    });
  }

 private:
  std::tuple<Function, Arguments...> parts_;
};

template <class Function, class... Arguments>
BodyPtr make_body(Function&& function, Arguments&&... arguments) {
  if constexpr (std::is_base_of_v<MakesOwnBody, std::decay_t<Function>>) {
    return std::forward<Function>(function).body();
  } else {
    using Result = std::invoke_result_t<std::decay_t<Function>, std::decay_t<Arguments>...>;
    static_assert(!std::is_base_of_v<MakesOwnBody, std::remove_cvref_t<Result>>,
                  "errand: this function only returns a server, which would never run; call it, and pass its result");
    return std::make_unique<BoundBody<std::decay_t<Function>, std::decay_t<Arguments>...>>(
        std::forward<Function>(function), std::forward<Arguments>(arguments)...);
  }
}

// Carries what a function returned on another stack back to the frame that waits for it.
template <class R>
class Returned {
 public:
  // An rvalue function moves into the body; an lvalue stays where it is.
  template <class Function>
  BodyPtr body_for(Function&& function) {
    return make_body([this, held = std::tuple<Function>{std::forward<Function>(function)}]() mutable {
      this->store_result_of(std::get<0>(std::move(held)));
    });
  }

  // Whether there is nothing to take because the function did not return.
  bool missing() const noexcept { return !std::is_void_v<R> && !value_.has_value(); }

  R take() {
    if constexpr (std::is_reference_v<R>) {
      return static_cast<R>(*value_.value());
    } else if constexpr (!std::is_void_v<R>) {
      return std::move(value_.value());
    }
  }

 private:
  template <class Function>
  void store_result_of(Function&& function) {
    if constexpr (std::is_void_v<R>) {
      std::invoke(std::forward<Function>(function));
    } else if constexpr (std::is_reference_v<R>) {
      R result = std::invoke(std::forward<Function>(function));
      value_.emplace(std::addressof(result));
    } else {
      value_.emplace(std::invoke(std::forward<Function>(function)));
    }
  }

  std::optional<std::conditional_t<std::is_object_v<R>, R, std::add_pointer_t<R>>> value_;
};

}  // namespace errand::detail
