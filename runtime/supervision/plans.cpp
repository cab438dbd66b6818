#include "supervision/plans.hpp"

#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <unordered_set>

#include "process/system.hpp"

namespace errand {
namespace detail {
namespace {

using Kind = ChildPlan::Kind;
constexpr std::chrono::nanoseconds no_time{0};

// Null if there is none.
const char* contradiction_in(const ChildPlan& plan) {
  if (plan.id.empty()) return "its id is empty";
  if (plan.restart == Restart::temporary) {
    if (plan.backoff) return "it is temporary, so backoff() would never apply";
    if (plan.keep_mailbox) return "it is temporary, so keep_mailbox() would never apply";
    if (has_rule(plan, Directive::restart)) return "it is temporary, but has a rule that says restart";
  }
  if (plan.significant && plan.restart == Restart::permanent && !has_rule(plan, Directive::stop)) {
    return "it is significant, but permanent, so it would always be restarted";
  }
  if (has_rule(plan, Directive::resume) && plan.kind != Kind::server && plan.kind != Kind::pool) {
    return "only a server or a pool can resume";
  }
  if (plan.backoff &&
      (plan.backoff->min.length() == no_time || plan.backoff->max.length() < plan.backoff->min.length())) {
    return "backoff() needs 0 < min <= max";
  }
  if (plan.kind == Kind::pool && plan.pool_size < 1) return "a pool needs at least one worker";
  return nullptr;
}

[[noreturn]] void reject(const ChildPlan& plan, const std::string& why) {
  throw std::invalid_argument{"errand: child \"" + plan.id + "\": " + why};
}

void check_names_differ(const std::vector<SharedPlan>& plans, std::unordered_set<Name>& seen) {
  for (const SharedPlan& plan : plans) {
    if (plan->name && !seen.insert(*plan->name).second) {
      reject(*plan, "another child has the name \"" + plan->name->text() + '"');
    }
    check_names_differ(plan->children, seen);
  }
}

}  // namespace

SharedPlan checked_plan(ChildSpec spec) {
  ChildPlan plan = std::move(spec).plan();
  if (const char* why = contradiction_in(plan)) reject(plan, why);
  check_spawn_options(plan.options, "child \"" + plan.id + "\": ");
  if (plan.options.label.empty()) plan.options.label = plan.id;
  return std::make_shared<const ChildPlan>(std::move(plan));
}

std::vector<SharedPlan> checked_plans(const SupervisorOptions& options, std::vector<ChildSpec> specs) {
  if (options.max_restarts < 0) throw std::invalid_argument{"errand: SupervisorOptions::max_restarts is negative"};
  if (options.period.length() == no_time)
    throw std::invalid_argument{"errand: SupervisorOptions::period is not positive"};
  std::vector<SharedPlan> plans;
  std::unordered_set<std::string_view> ids;
  for (ChildSpec& spec : specs) {
    const ChildPlan& plan = *plans.emplace_back(checked_plan(std::move(spec)));
    if (!ids.insert(plan.id).second) reject_repeated_id(plan);
  }
  std::unordered_set<Name> names;
  check_names_differ(plans, names);
  return plans;
}

std::optional<Directive> directive_for(const ChildPlan& plan, const Reason& reason) {
  if (plan.rules.empty() || !reason.exception()) return std::nullopt;
  const auto rule =
      std::ranges::find_if(plan.rules, [&](const Rule& each) { return each.matches(reason.exception()); });
  return rule != plan.rules.end() ? std::optional{rule->directive} : std::nullopt;
}

bool has_rule(const ChildPlan& plan, Directive directive) {
  return std::ranges::find(plan.rules, directive, &Rule::directive) != plan.rules.end();
}

std::string describe_child(const std::string& id) { return id.empty() ? "a child" : "child \"" + id + '"'; }

std::string describe(const ChildPlan& plan) { return describe_child(plan.id.empty() ? plan.options.label : plan.id); }

void reject_repeated_id(const ChildPlan& plan) { reject(plan, "another child has the same id"); }

}  // namespace detail

ChildSpec supervisor(std::string id, SupervisorOptions options, std::vector<ChildSpec> children) {
  detail::ChildPlan plan{std::move(id), detail::ChildPlan::Kind::supervisor};
  plan.children = detail::checked_plans(options, std::move(children));
  plan.supervisor = std::move(options);
  plan.shutdown_limit = detail::never;
  return ChildSpec{std::move(plan)};
}

}  // namespace errand
