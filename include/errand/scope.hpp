#pragma once

#include <errand/detail/call_site.hpp>
#include <errand/spawn.hpp>
#include <memory>
#include <utility>

namespace errand {

namespace detail {
class ScopeState;
}

// Children that never outlive the scope, and so may borrow whatever was declared before it. The process that creates
// the scope is its owner. A child fails by ending with any reason but `normal`.
class Scope {
 public:
  Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  // Sends the children `shutdown`, kills those left after 5 s, and waits for them, uninterruptibly. The exits that it
  // causes do not reach the owner.
  ~Scope();

  // For the owner or its children. A failure outside join() reaches the owner as it would over a link.
  template <class... Arguments, concepts::ProcessBody<Arguments...> Function>
  Pid spawn(const SpawnOptions& options, Function&& function, Arguments&&... arguments) {
    return start(options, detail::make_body(std::forward<Function>(function), std::forward<Arguments>(arguments)...));
  }

  template <class... Arguments, concepts::ProcessBody<Arguments...> Function>
  Pid spawn(Function&& function, Arguments&&... arguments) {
    return spawn(SpawnOptions{}, std::forward<Function>(function), std::forward<Arguments>(arguments)...);
  }

  // Waits for all the children. If one fails, or has failed without the owner noticing yet, it stops the rest as the
  // destructor does, and throws that child's exception or an ExitError. The scope can then be used again.
  void join(detail::CallSite site = {});

 private:
  Pid start(const SpawnOptions& options, detail::BodyPtr body);

  std::unique_ptr<detail::ScopeState> state_;
};

}  // namespace errand
