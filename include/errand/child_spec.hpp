#pragma once

#include <concepts>
#include <cstddef>
#include <errand/detail/child_plan.hpp>
#include <errand/name.hpp>
#include <errand/restart.hpp>
#include <errand/server.hpp>
#include <errand/spawn.hpp>
#include <errand/time.hpp>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace errand {

// How a supervisor starts, stops and restarts one child. Make one with child(), supervisor() or pool(), and chain the
// settings. Whichever function it is given to throws std::invalid_argument if they contradict each other.
class ChildSpec {
 public:
  explicit ChildSpec(detail::ChildPlan plan) noexcept : plan_(std::move(plan)) {}

  ChildSpec& restart(Restart type) { return set(plan_.restart, type); }

  // The name stays valid across restarts. What is sent to it between two incarnations waits for the next, or is
  // dropped as `dead` if none comes.
  ChildSpec& named(const Name& name) { return set(plan_.name, name); }

  // The messages that one incarnation left unread go first in line for the next, instead of being dropped.
  ChildSpec& keep_mailbox() { return set(plan_.keep_mailbox, true); }

  // The child has started only once it calls ready(), and fails to start if that takes longer. Without this, a function
  // has started once it begins to run, and a server, pool or supervisor once it is ready, however long that takes.
  ChildSpec& await_ready(TimeLimit limit) { return set(plan_.ready_limit, limit); }

  // How long a child that traps exits has between `shutdown` and being killed: 5 s, or no limit for a supervisor.
  ChildSpec& shutdown(TimeLimit limit) { return set(plan_.shutdown_limit, limit); }

  // Delays each restart, doubling from `min` to `max` with jitter, until the child has stayed up for `max`. These
  // restarts do not count toward the supervisor's limit.
  ChildSpec& backoff(TimeLimit min, TimeLimit max) { return set(plan_.backoff, detail::BackoffRange{min, max}); }

  // Base classes match too, and the first rule that matches wins. With no match, the restart type decides.
  template <class Exception>
  ChildSpec& on(Directive directive) {
    plan_.rules.push_back({&detail::is_a<Exception>, directive});
    return *this;
  }

  // An end that is not restarted stops the supervisor, with `shutdown`.
  ChildSpec& significant() { return set(plan_.significant, true); }

  // The label defaults to the id.
  ChildSpec& options(SpawnOptions options) { return set(plan_.options, std::move(options)); }

  detail::ChildPlan plan() && noexcept { return std::move(plan_); }

 private:
  template <class Setting, class Value>
  ChildSpec& set(Setting& setting, Value&& value) {
    setting = std::forward<Value>(value);
    return *this;
  }

  detail::ChildPlan plan_;
};

namespace concepts {

// Each start gets a fresh copy of the function and its arguments.
template <class Function, class... Arguments>
concept RestartableBody = ProcessBody<Function, Arguments...> && std::copy_constructible<Function> &&
                          (std::copy_constructible<Arguments> && ...);

}  // namespace concepts

template <class... Arguments, concepts::RestartableBody<Arguments...> Function>
ChildSpec child(std::string id, Function function, Arguments... arguments) {
  detail::ChildPlan plan{std::move(id), detail::ChildPlan::kind_of<Function>};
  plan.make_body = [function = std::move(function), ... arguments = std::move(arguments)] {
    return detail::make_body(function, arguments...);
  };
  return ChildSpec{std::move(plan)};
}

// A nested supervisor.
ChildSpec supervisor(std::string id, SupervisorOptions options, std::vector<ChildSpec> children);

// `size` copies of a server that take jobs from one queue behind `name`, so no job waits while one of them is idle. A
// job that throws costs that job, and restarts that worker without counting toward any limit. When it is shut down, the
// pool stops accepting jobs and finishes those it has, within shutdown().
template <class Init, class... Clauses>
ChildSpec pool(std::string id, const Name& name, std::ptrdiff_t size, Server<Init, Clauses...> worker) {
  detail::ChildPlan plan = errand::child(std::move(id), std::move(worker)).plan();
  plan.kind = detail::ChildPlan::Kind::pool;
  plan.pool_size = size;
  plan.name = name;
  return ChildSpec{std::move(plan)};
}

}  // namespace errand
