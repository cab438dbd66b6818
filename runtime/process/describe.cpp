#include "process/describe.hpp"

#include "process/locked.hpp"

namespace errand::detail {
namespace {

std::string whereabouts(Pid pid) {
  const Locked process{pid};
  if (!process) return {};
  const std::string who = describe(*process);
  if (!process->parked) return who + ", which is computing or blocking its thread";
  const char* const why = process->shields > 0 ? "uninterruptibly" : "while it unwinds";
  return who + ", which waits in " + process->waiting_in + ' ' + why;
}

}  // namespace

std::string describe(const Process& process) {
  return "process " + to_string(process.id) + (process.label.empty() ? "" : " \"" + process.label + '"');
}

void report_straggler(Log& log, const std::string& stopper, Pid pid) noexcept {
  const std::string straggler = whereabouts(pid);
  if (straggler.empty()) return;
  log.write(LogLevel::warning, [&] { return stopper + " is still waiting to stop " + straggler; });
}

}  // namespace errand::detail
