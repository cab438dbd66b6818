#pragma once

#include <errand/child_spec.hpp>
#include <errand/reason.hpp>
#include <optional>
#include <string>
#include <vector>

namespace errand::detail {

// Both throw std::invalid_argument, naming the child and what is wrong with it.
SharedPlan checked_plan(ChildSpec spec);
std::vector<SharedPlan> checked_plans(const SupervisorOptions& options, std::vector<ChildSpec> specs);
[[noreturn]] void reject_repeated_id(const ChildPlan& plan);

// That of the first rule that matches the reason's exception.
std::optional<Directive> directive_for(const ChildPlan& plan, const Reason& reason);
bool has_rule(const ChildPlan& plan, Directive directive);

// `child "id"`, or `a child` if it has none.
std::string describe_child(const std::string& id);
std::string describe(const ChildPlan& plan);

}  // namespace errand::detail
