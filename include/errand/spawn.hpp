#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <errand/detail/body.hpp>
#include <errand/detail/mistakes.hpp>
#include <errand/limits.hpp>
#include <errand/pid.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

namespace errand {

struct SpawnOptions {
  static constexpr std::size_t unbounded = SIZE_MAX;

  // Names the process in logs and crash messages.
  std::string label{};
  // From 16 KiB to 1 GiB, rounded up to a power of two. Zero means the runtime's Options::stack_size.
  std::size_t stack_size = 0;
  // Gives the process a thread of its own, for libraries that are bound to one.
  bool pinned = false;
  // The most messages that its mailbox holds, those that a receive has skipped included. It must not be zero.
  std::size_t capacity = unbounded;
  Overflow overflow = Overflow::drop_newest;
  // A further bound, which it shares with other processes.
  std::optional<Quota> quota{};
};

// The runtime is at Options::max_processes, or a pinned process can get no thread. Nothing was spawned.
class SpawnError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct MonitoredPid {
  Pid pid;
  Ref ref;
};

namespace concepts {

// As with std::thread, the function and its arguments are copied or moved, and then passed as rvalues.
template <class Function, class... Arguments>
concept ProcessBody = std::invocable<std::decay_t<Function>, std::decay_t<Arguments>...>;

}  // namespace concepts

namespace detail {

Pid start(const SpawnOptions& options, BodyPtr body);
Pid start_linked(const SpawnOptions& options, BodyPtr body);
MonitoredPid start_monitored(const SpawnOptions& options, BodyPtr body);

// An object, not a function, so that argument-dependent lookup cannot bring in another library's spawn.
template <auto Start>
struct Spawner {
  template <class... Arguments, concepts::ProcessBody<Arguments...> Function>
  auto operator()(const SpawnOptions& options, Function&& function, Arguments&&... arguments) const {
    return Start(options, make_body(std::forward<Function>(function), std::forward<Arguments>(arguments)...));
  }

  template <class... Arguments, concepts::ProcessBody<Arguments...> Function>
  auto operator()(Function&& function, Arguments&&... arguments) const {
    return (*this)(SpawnOptions{}, std::forward<Function>(function), std::forward<Arguments>(arguments)...);
  }

  Pid operator()(TheFunctionMustTakeTheseArgumentsAsRvalues, const auto&...) const = delete;
  Pid operator()(const SpawnOptions&, TheFunctionMustTakeTheseArgumentsAsRvalues, const auto&...) const = delete;
};

}  // namespace detail

// Each takes ([options,] function, arguments...), needs a process, and never waits. The new process may outlive its
// parent, so it must not borrow the parent's locals; a Scope's children may.

// Returns the new Pid.
inline constexpr detail::Spawner<detail::start> spawn;
// The same, and links the two before the child runs.
inline constexpr detail::Spawner<detail::start_linked> spawn_link;
// Returns a MonitoredPid; the monitor is in place before the child runs.
inline constexpr detail::Spawner<detail::start_monitored> spawn_monitor;

}  // namespace errand
