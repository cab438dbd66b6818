// What a supervisor does when a child has ended.

#include "process/describe.hpp"
#include "supervision/plans.hpp"
#include "supervision/reports.hpp"
#include "supervision/supervision.hpp"

namespace errand::detail {
namespace {

const char* who_restarts(Strategy strategy) {
  if (strategy == Strategy::one_for_one) return "restarting it";
  return strategy == Strategy::one_for_all ? "restarting all the children" : "restarting it and those after it";
}

}  // namespace

void Supervision::on_end(Child& child, const Reason& reason, bool while_starting) {
  const ChildPlan& plan = *child.plan;
  const auto report = [&](auto next) { report_end("supervisor", plan, child.pid, reason, next); };
  const std::optional<Directive> directive = directive_for(plan, reason);
  if (directive == Directive::escalate) {
    report([] { return "escalating: the supervisor ends with that reason"; });
    end_ = reason;
    return;
  }
  if (directive == Directive::stop) {
    child.held_down = true;
    return retire(child, reason, "it stays down until restart_child");
  }
  if (plan.restart == Restart::temporary) return retire(child, reason, "it is temporary, and is not restarted");
  if (plan.restart == Restart::transient && !is_abnormal(reason) && !while_starting) {
    return retire(child, reason, "it is transient, and is not restarted");
  }

  const Instant now = clock_now();
  if (plan.backoff) {
    const auto delay = child.delay.next(*plan.backoff, now, random_);
    report([&] { return who_restarts(options_.strategy) + (" in " + describe(delay)); });
    restart_with_siblings(child, now + delay);
  } else if (limit_.allows_another(now)) {
    report([&] { return who_restarts(options_.strategy); });
    restart_with_siblings(child, Instant{});
  } else {
    const std::string why =
        "more than " + std::to_string(options_.max_restarts) + " restarts in " + describe(options_.period.length());
    report([&] { return "giving up after " + why; });
    end_ = Reason::shutdown(why + "; " + describe(plan) + " last exited: " + to_string(reason));
  }
}

void Supervision::retire(Child& child, const Reason& reason, const char* why) {
  const ChildPlan& plan = *child.plan;
  if (plan.significant) end_ = Reason::shutdown("significant " + describe(plan) + " exited: " + to_string(reason));
  if (is_abnormal(reason)) {
    report_end("supervisor", plan, child.pid, reason,
               [&] { return plan.significant ? "it is significant, so the supervisor stops" : why; });
  }
  child.addresses().release();
  if (plan.restart == Restart::temporary) children_.remove(child);
}

void Supervision::restart_with_siblings(Child& child, Instant due) {
  if (options_.strategy == Strategy::one_for_one) return children_.schedule(child, due);

  const auto first = options_.strategy == Strategy::one_for_all ? children_.begin() : child.position;
  stop_from(first);
  for (auto next = first; next != children_.end();) {
    Child& sibling = *next++;
    if (sibling.plan->restart == Restart::temporary) {
      children_.remove(sibling);
    } else if (!sibling.held_down) {
      children_.schedule(sibling, due);
      due = *sibling.due;
    }
  }
}

}  // namespace errand::detail
