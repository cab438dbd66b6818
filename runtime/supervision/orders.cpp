// How a supervisor carries out the orders from its handles.

#include <stdexcept>

#include "supervision/plans.hpp"
#include "supervision/supervision.hpp"

namespace errand::detail {

void Supervision::obey(Call<Order> order) {
  try {
    Order::Result result = carry_out(*order);
    if (end_ && order->action == Order::Action::list) return void(last_order_ = std::move(order));
    order.reply(std::move(result));
  } catch (const std::exception& error) {
    order.fail(current_error(&error));
  }
}

Order::Result Supervision::carry_out(Order& order) {
  using Action = Order::Action;
  // Whoever has seen a child end must find that dealt with.
  if (Child* concerned = children_.find_if_any(order.plan ? order.plan->id : order.id)) {
    crew_.catch_up(*concerned);
    if (concerned->is_linked()) {
      concerned->unlink();
      on_end(*concerned, Reason{concerned->end}, false);
    }
  }
  if (order.action == Action::start) return {.pid = add_and_start(order.plan, std::move(order.body))};
  if (order.action == Action::list) return {.children = list()};

  Child& child = children_.find(order.id);
  if (order.action == Action::restart) return {.pid = restart_on_order(child)};
  stop_for_good(child);
  if (order.action == Action::remove || child.plan->restart == Restart::temporary) children_.remove(child);
  return {};
}

Pid Supervision::add_and_start(const SharedPlan& plan, BodyPtr body) {
  Child& child = children_.add(plan, nullptr);
  const std::optional<Reason> failure = start(child, std::move(body));
  if (!failure) return child.pid;
  stop_for_good(child);
  children_.remove(child);
  throw StartError{plan->id, *failure};
}

Pid Supervision::restart_on_order(Child& child) {
  if (child.running) throw std::invalid_argument{"errand: " + describe(*child.plan) + " is already running"};
  const std::optional<Instant> due = child.due;
  children_.unschedule(child);
  if (const std::optional<Reason> failure = start(child)) {
    due ? children_.schedule(child, *due) : child.addresses().release();
    throw StartError{child.plan->id, *failure};
  }
  child.held_down = false;
  return child.pid;
}

// Whoever has seen a child end must not then find it listed, or find its restart still to come.
std::vector<ChildInfo> Supervision::list() {
  crew_.catch_up();
  work_off();
  std::vector<ChildInfo> infos;
  for (const Child& child : children_) {
    infos.push_back({child.plan->id, child.running ? std::optional{child.pid} : std::nullopt, child.restarts});
  }
  return infos;
}

}  // namespace errand::detail
