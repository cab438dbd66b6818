#pragma once

#include <errand/detail/pooled.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace errand::detail {

// A function with its arguments, to be run once.
class Body : public Pooled {
 public:
  virtual ~Body() = default;
  virtual void run() = 0;
};

using BodyPtr = std::unique_ptr<Body>;

template <class Function, class... Arguments>
class BoundBody final : public Body {
 public:
  template <class... Parts>
  explicit BoundBody(Parts&&... parts) : parts_(std::forward<Parts>(parts)...) {}

  void run() override {
    std::apply([](auto&... parts) { static_cast<void>(std::invoke(std::move(parts)...)); }, parts_);
  }

 private:
  std::tuple<Function, Arguments...> parts_;
};

template <class Function, class... Arguments>
BodyPtr make_body(Function&& function, Arguments&&... arguments) {
  return std::make_unique<BoundBody<std::decay_t<Function>, std::decay_t<Arguments>...>>(
      std::forward<Function>(function), std::forward<Arguments>(arguments)...);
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
      return static_cast<R>(**value_);
    } else if constexpr (!std::is_void_v<R>) {
      return std::move(*value_);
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
