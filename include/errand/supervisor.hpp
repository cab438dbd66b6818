#pragma once

#include <cstddef>
#include <errand/child_spec.hpp>
#include <errand/pid.hpp>
#include <errand/reason.hpp>
#include <errand/restart.hpp>
#include <errand/spawn.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace errand {

// A child ended, or ran out of time, before it had started. what() names it.
class StartError : public std::runtime_error {
 public:
  StartError(const std::string& id, Reason reason);

  const Reason& reason() const noexcept { return reason_; }

 private:
  Reason reason_;
};

struct ChildInfo {
  std::string id;          // Empty for a child from spawn().
  std::optional<Pid> pid;  // Nothing while it is down.
  std::size_t restarts = 0;
};

// A handle on a supervisor that owns nothing, and can be copied and sent. Its methods wait for the supervisor, from a
// process or a thread. They throw CallError if it has ended, and std::invalid_argument for an id that does not suit.
class SupervisorRef {
 public:
  SupervisorRef() noexcept = default;
  explicit SupervisorRef(Pid pid) noexcept : pid_(pid) {}

  Pid pid() const noexcept { return pid_; }

  // In start order.
  std::vector<ChildInfo> children() const;

  // Adds a child after the others. If it throws StartError, the child is not added.
  Pid start_child(ChildSpec spec) const;
  // Stops a child, and keeps its spec unless it is temporary. As in OTP, a sibling's restart may start it again.
  void stop_child(const std::string& id) const;
  // Starts a child that is down.
  Pid restart_child(const std::string& id) const;
  // Stops a child if it runs, and forgets it.
  void remove_child(const std::string& id) const;

  // Starts a temporary child with no id. Its arguments may be move-only. Such children are stopped side by side.
  template <class... Arguments, concepts::ProcessBody<Arguments...> Function>
  Pid spawn(const SpawnOptions& options, Function&& function, Arguments&&... arguments) const {
    return start_anonymous(options, detail::ChildPlan::kind_of<Function>,
                           detail::make_body(std::forward<Function>(function), std::forward<Arguments>(arguments)...));
  }

  template <class... Arguments, concepts::ProcessBody<Arguments...> Function>
  Pid spawn(Function&& function, Arguments&&... arguments) const {
    return spawn(SpawnOptions{}, std::forward<Function>(function), std::forward<Arguments>(arguments)...);
  }

 private:
  Pid start_anonymous(const SpawnOptions& options, detail::ChildPlan::Kind kind, detail::BodyPtr body) const;

  Pid pid_;
};

// Owns a running supervisor, which is linked to the process that called supervise().
class [[nodiscard]] Supervisor : public SupervisorRef {
 public:
  Supervisor() noexcept = default;
  Supervisor(Supervisor&& other) noexcept : SupervisorRef(other.disown()) {}
  Supervisor& operator=(Supervisor&& other) noexcept;
  ~Supervisor() { stop(); }

  // Stops the children, last first, and waits, uninterruptibly. The exit that this causes does not reach the owner.
  // Called from inside the tree, it cannot wait, and only starts the stop.
  void stop() noexcept;

 private:
  friend Supervisor supervise(SupervisorOptions options, std::vector<ChildSpec> children, detail::CallSite site);

  explicit Supervisor(Pid pid) noexcept : SupervisorRef(pid) {}
  SupervisorRef disown() noexcept { return std::exchange<SupervisorRef>(*this, {}); }
};

// Returns once the children have started, in order. If one fails to, it stops the others and throws StartError.
[[nodiscard]] Supervisor supervise(SupervisorOptions options, std::vector<ChildSpec> children,
                                   detail::CallSite site = {});

}  // namespace errand
