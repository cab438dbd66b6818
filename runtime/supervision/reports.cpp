#include "supervision/reports.hpp"

#include "supervision/plans.hpp"

namespace errand::detail {

std::string describe_self(const char* role) {
  const Process& self = *current_process();
  return role + (self.label ? " \"" + *self.label + "\" " : " ") + to_string(self.id);
}

std::string end_report(const char* role, const ChildPlan& plan, Pid pid, const Reason& reason,
                       const std::string& next) {
  return describe_self(role) + ": " + describe(plan) + (pid ? ' ' + to_string(pid) : "") +
         " exited: " + to_string(reason) + "; " + next;
}

}  // namespace errand::detail
