#include <errand/call.hpp>
#include <errand/process.hpp>
#include <errand/supervisor.hpp>

#include "process/current.hpp"
#include "process/locked.hpp"
#include "process/system.hpp"
#include "supervision/plans.hpp"
#include "supervision/supervision.hpp"

namespace errand {
namespace {

using detail::Order;
using Action = Order::Action;

template <class R>
R get_or_rethrow(Pending<R> pending, detail::CallSite site) {
  try {
    return pending.get(site);
  } catch (const CallError& error) {
    if (error.kind() == CallError::refused && error.reason().exception())
      std::rethrow_exception(error.reason().exception());
    throw;
  }
}

// Whether stopping `supervisor` would wait for the caller.
bool is_caller_under(Pid supervisor) noexcept {
  const detail::Process* const self = detail::current_process();
  for (Pid pid = self != nullptr ? self->id : Pid{}; pid != supervisor;) {
    const detail::Locked process{pid};
    if (!process || (!process->supervised && process->observer == nullptr)) return false;
    pid = process->parent;
  }
  return true;
}

Order::Result give(Pid supervisor, Order order) {
  const detail::Process* const self = detail::current_process();
  if (self != nullptr && self->parent == supervisor && self->readiness != detail::Process::Readiness::not_awaited) {
    throw std::logic_error{"errand: a child cannot call its supervisor before ready(), since that waits for it"};
  }
  detail::check_may_wait("SupervisorRef");
  return get_or_rethrow(request(supervisor, std::move(order), detail::never), detail::CallSite::unknown());
}

}  // namespace

StartError::StartError(const std::string& id, Reason reason)
    : std::runtime_error(detail::describe_child(id) + " failed to start: " + to_string(reason)),
      reason_(std::move(reason)) {}

std::vector<ChildInfo> SupervisorRef::children() const { return give(pid_, {.action = Action::list}).children; }

Pid SupervisorRef::start_child(ChildSpec spec) const {
  return give(pid_, {.action = Action::start, .plan = detail::checked_plan(std::move(spec))}).pid;
}

void SupervisorRef::stop_child(const std::string& id) const { give(pid_, {.action = Action::stop, .id = id}); }

Pid SupervisorRef::restart_child(const std::string& id) const {
  return give(pid_, {.action = Action::restart, .id = id}).pid;
}

void SupervisorRef::remove_child(const std::string& id) const { give(pid_, {.action = Action::remove, .id = id}); }

Pid SupervisorRef::start_anonymous(const SpawnOptions& options, detail::ChildPlan::Kind kind,
                                   detail::BodyPtr body) const {
  detail::check_spawn_options(options);
  auto plan = std::make_shared<detail::ChildPlan>("", kind);
  plan->restart = Restart::temporary;
  plan->options = options;
  return give(pid_, {.action = Action::start, .plan = std::move(plan), .body = std::move(body)}).pid;
}

Supervisor& Supervisor::operator=(Supervisor&& other) noexcept {
  const SupervisorRef incoming = other.disown();
  stop();
  SupervisorRef::operator=(incoming);
  return *this;
}

void Supervisor::stop() noexcept {
  if (!alive(pid())) return;
  const Uninterruptible guard;
  try {
    Pending<void> stopped = detail::insist([this] { return request(pid(), detail::StopTree{}, detail::never); });
    if (!is_caller_under(pid())) stopped.get(detail::CallSite::unknown());
  } catch (const CallError&) {
    // That is how the end is heard of.
  } catch (const std::bad_alloc&) {
    // There was no memory for the CallError.
  } catch (const std::logic_error&) {
    // This handle was in a dropped message, where nothing may wait. The tree stops all the same.
  }
}

Supervisor supervise(SupervisorOptions options, std::vector<ChildSpec> children, detail::CallSite site) {
  std::vector<detail::SharedPlan> plans = detail::checked_plans(options, std::move(children));
  detail::require_process("supervise");
  detail::check_may_wait("supervise");
  const SpawnOptions spawn_options{.label = options.label};
  // From here on, even if the caller is killed, `tree` stops whatever has started.
  Supervisor tree{spawn_link(spawn_options, detail::run_top_supervisor, std::move(options), std::move(plans))};
  get_or_rethrow(request(tree.pid(), detail::StartTree{}, detail::never), site);
  return tree;
}

}  // namespace errand
