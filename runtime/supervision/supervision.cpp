#include "supervision/supervision.hpp"

#include <array>
#include <errand/process.hpp>
#include <errand/receive.hpp>

#include "process/current.hpp"
#include "process/newborn.hpp"
#include "process/roles.hpp"
#include "process/system.hpp"
#include "supervision/pool.hpp"

namespace errand::detail {
namespace {

void run_nested_supervisor(const SharedPlan& plan, Addresses& addresses) {
  Supervision supervision{plan->supervisor, plan->children, &addresses};
  if (supervision.start_all()) ready();
  quit(supervision.run());
}

std::uint32_t jitter_seed() {
  Simulator* const simulator = Simulator::of_thread();
  return static_cast<std::uint32_t>(simulator != nullptr ? simulator->random() : make_ref().bits() ^ self().bits());
}

}  // namespace

void run_top_supervisor(const SupervisorOptions& options, const std::vector<SharedPlan>& plans) {
  // The caller may have had no memory to ask for the start.
  const auto stop_unstarted = [](const Call<StopTree>&) { unlink(parent()), quit(); };
  const auto starter = receive_as<Call<StartTree>>([](Call<StartTree> start) { return start; }, stop_unstarted);
  Supervision supervision{options, plans, nullptr};
  try {
    Process& process = *current_process();
    process.is_starting_tree = true;
    if (supervision.start_all()) starter.reply();
    process.is_starting_tree = false;
  } catch (const StartError&) {
    unlink(parent());  // The caller gets the exception instead.
    return starter.fail(Reason::error(std::current_exception()));
  }
  quit(supervision.run());
}

Supervision::Supervision(const SupervisorOptions& options, const std::vector<SharedPlan>& plans, Addresses* lent)
    : options_(options), limit_(options), random_(jitter_seed()) {
  trap_exits(true);
  for (std::size_t index = 0; index < plans.size(); ++index) {
    children_.add(plans[index], lent != nullptr ? &lent->nested(index) : nullptr);
  }
}

// Waits for one message. `more` are clauses besides those that a supervisor always has.
template <class... More>
void Supervision::listen(More... more) {
  const auto end_with = [&](const Reason& reason) {
    if (!end_) end_ = reason;
  };
  receive([&](const Down& down) { crew_.note(down); },
          [&](ChildReady started) {
            if (Member* member = crew_.find(started.pid)) member->ready = true;
          },
          [&](const Exit& exit) {
            if (exit.from == parent()) end_with(exit.reason);
          },
          [&](Call<StopTree> stopper) {
            stoppers_.push_back(std::move(stopper));
            unlink(parent());
            end_with(Reason::shutdown());
          },
          more...);
}

bool Supervision::start_all() {
  const auto fail = [&](const Child& child, const Reason& reason) {
    const SharedPlan plan = child.plan;
    shut_down();
    throw StartError{plan->id, reason};
  };
  // All names first, so that a child may send to a sibling that starts after it.
  for (Child& child : children_) {
    try {
      child.addresses().reserve();
    } catch (const NameError& error) {
      fail(child, current_error(&error));
    }
  }
  for (Child& child : children_) {
    const std::optional<Reason> failure = start(child);
    if (end_) return false;
    if (failure) fail(child, *failure);
  }
  return true;
}

Reason Supervision::run() {
  while (!end_) {
    const bool more_work = work_off();
    if (end_) break;
    listen([&](Call<Order> order) { obey(std::move(order)); },
           [&](AnyMessage stray) { drop_unhandled(*current_process(), std::move(stray).release()); },
           after(more_work ? Instant{} : children_.next_due(), [] {}));
  }
  shut_down();
  return *end_;
}

// Does enough to restart every child, but no more, so that a crash loop cannot lock out the order that would end it.
// True if there may be more to do.
bool Supervision::work_off() {
  for (std::size_t steps = 2 * children_.size(); steps > 0; --steps) {
    if (!do_due_work()) return false;
  }
  return children_.size() > 0;
}

// Deals with one end or one due start. False if there is neither.
bool Supervision::do_due_work() {
  if (end_) return false;
  if (auto* child = static_cast<Child*>(crew_.take_ended())) {
    on_end(*child, Reason{child->end}, false);
    return true;
  }
  Child* const child = children_.take_due();
  if (child == nullptr) return false;
  ++child->restarts;
  const std::optional<Reason> failure = start(*child);
  current_process()->system->tally.note_restart(child->pid, child->plan->options.label);
  if (failure && !end_) on_end(*child, *failure, true);
  return true;
}

// Returns why the child failed to start, if it did. It may still be running only if the supervisor is to end.
std::optional<Reason> Supervision::start(Child& child, BodyPtr body) {
  try {
    launch(child, std::move(body));
  } catch (const std::exception& error) {
    return current_error(&error);
  }

  const ChildPlan& plan = *child.plan;
  const Instant limit = plan.ready_limit ? plan.ready_limit->deadline() : never;
  bool late = false;
  while (child.running && !child.ready && !late && !end_) listen(after(limit, [&] { late = true; }));
  if (child.ready) {
    if (plan.backoff) child.delay.note_started(clock_now());
    return std::nullopt;
  }
  if (end_) return Reason::shutdown("its supervisor is stopping");
  crew_.abandon(child);
  return late ? Reason::error("it did not call ready() in time") : child.end;
}

void Supervision::launch(Child& child, BodyPtr body) {
  const ChildPlan& plan = *child.plan;
  Addresses& addresses = child.addresses();
  child.pid = {};
  addresses.reserve();
  if (plan.kind == ChildPlan::Kind::pool) {
    SpawnOptions options = plan.options;  // The stack size and pinning are meant for the workers.
    options.stack_size = 0;
    options.pinned = false;
    return crew_.start(child, options, make_body(run_pool, child.plan, std::ref(*addresses.box())), addresses.box());
  }
  if (plan.kind == ChildPlan::Kind::supervisor)
    body = make_body(run_nested_supervisor, child.plan, std::ref(addresses));
  crew_.start(child, plan.options, body ? std::move(body) : plan.make_body(), addresses.box());
}

// Last first. Neighbours without ids have no order among themselves, and there may be very many.
void Supervision::stop_from(Children::List::iterator first) {
  std::vector<Member*> together;
  for (auto next = children_.end(); next != first;) {
    together.assign(1, &*--next);
    while (next->plan->id.empty() && next != first && std::prev(next)->plan->id.empty()) together.push_back(&*--next);
    crew_.stop(together, next->plan->shutdown_limit);
  }
}

void Supervision::stop_for_good(Child& child) {
  children_.unschedule(child);
  child.addresses().release();  // First, so that nothing more is accepted for an incarnation that will not come.
  crew_.stop(std::array<Member*, 1>{&child}, child.plan->shutdown_limit);
  child.addresses().release();  // A nested supervisor may have reserved some again before it heard.
}

// Lent addresses stay reserved, since the supervisor above may restart this one.
void Supervision::shut_down() {
  for (Child& child : children_) {
    if (child.own_addresses) child.own_addresses->release();
  }
  stop_from(children_.begin());
}

}  // namespace errand::detail
