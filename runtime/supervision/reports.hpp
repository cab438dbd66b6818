#pragma once

#include <errand/detail/child_plan.hpp>
#include <errand/reason.hpp>
#include <string>

#include "process/current.hpp"
#include "process/system.hpp"

namespace errand::detail {

// `supervisor "label" <pid>`, for the current process.
std::string describe_self(const char* role);

std::string end_report(const char* role, const ChildPlan& plan, Pid pid, const Reason& reason, const std::string& next);

// Logs, in one line, who saw which child end, why, and what it does next. `next` is called only if the line is logged.
template <class Next>
void report_end(const char* role, const ChildPlan& plan, Pid pid, const Reason& reason, Next next) {
  System& system = *current_process()->system;
  if (system.stopping()) return;
  system.log.write(is_abnormal(reason) ? LogLevel::error : LogLevel::warning,
                   [&] { return end_report(role, plan, pid, reason, next()); });
}

}  // namespace errand::detail
