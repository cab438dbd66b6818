#include "process/describe.hpp"

#include <algorithm>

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
  return "process " + to_string(process.id) + (process.label ? " \"" + *process.label + '"' : "");
}

void report_stragglers(Log& log, const std::string& stopper, std::span<const Pid> pids) noexcept {
  constexpr std::size_t most_named = 10;
  const auto report = [&](const std::string& whom) {
    log.write(LogLevel::warning, [&] { return stopper + " is still waiting to stop " + whom; });
  };
  for (const Pid pid : pids.first(std::min(pids.size(), most_named))) {
    if (const std::string straggler = whereabouts(pid); !straggler.empty()) report(straggler);
  }
  if (pids.size() > most_named) report(std::to_string(pids.size() - most_named) + " more processes");
}

}  // namespace errand::detail
