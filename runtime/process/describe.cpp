#include "process/describe.hpp"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <sstream>
#include <vector>

namespace errand::detail {
namespace {

std::string wait_of(const ProcessInfo& info) {
  const Wait wait = *info.waits_in;
  std::string text = std::string{"waits in "} + name_of(wait);
  if (info.location.line() != 0) text += " at " + describe(info.location);
  if (wait == Wait::receive || wait == Wait::server) {
    text += " for " + (info.waits_for.empty() ? "no message" : boost::join(info.waits_for, " or "));
  } else if (wait == Wait::call) {
    text += " for the reply to " + info.waits_for.front();
  }
  if (info.uninterruptible) return text + ", uninterruptibly";
  return info.exiting ? text + ", while it unwinds" : text;
}

std::string activity_of(const ProcessInfo& info) {
  if (info.waits_in) return wait_of(info);
  return (info.state == ProcessState::running ? "is computing or blocking its thread" : "is waiting for its turn") +
         (info.location.line() != 0 ? "; it last waited at " + describe(info.location) : "");
}

std::string links_of(const ProcessInfo& info) {
  constexpr std::size_t most_named = 5;
  std::vector<std::string> parts;
  for (const Pid pid : std::span{info.links}.first(std::min(info.links.size(), most_named)))
    parts.push_back(to_string(pid));
  return parts.empty()
             ? ""
             : "; linked to " + boost::join(parts, ", ") + (info.links.size() > most_named ? " and more" : "");
}

std::string mail_of(const ProcessInfo& info) {
  std::vector<std::string> parts;
  std::size_t others = info.queued;
  for (const auto& [name, number] : info.queued_by_type) {
    parts.push_back(std::to_string(number) + ' ' + name);
    others -= number;
  }
  if (others != 0) parts.push_back(std::to_string(others) + " not itemised");
  return parts.empty() ? "" : "; queued: " + boost::join(parts, ", ");
}

std::string title_of(Pid pid, const std::string& label) {
  return "process " + to_string(pid) + (label.empty() ? "" : " \"" + label + '"');
}

}  // namespace

std::string describe(CallSite site) { return site.place.file_name() + (':' + std::to_string(site.place.line())); }

std::string describe(std::chrono::nanoseconds time) {
  return (std::ostringstream{} << std::chrono::duration<double, std::milli>{time}.count() << " ms").str();
}

std::string describe(const Process& process) { return title_of(process.id, process.label ? *process.label : ""); }

std::string describe(const ProcessInfo& info) {
  return title_of(info.pid, info.label) + (info.name.empty() ? "" : ", named \"" + info.name + '"') + ", which " +
         activity_of(info) + links_of(info) + mail_of(info);
}

void report_stragglers(Log& log, const std::string& stopper, std::span<const Pid> pids) {
  constexpr std::size_t most_named = 10;
  const auto report = [&](const std::string& whom) {
    log.write(LogLevel::warning, [&] { return stopper + " is still waiting to stop " + whom; });
  };
  for (const Pid pid : pids.first(std::min(pids.size(), most_named))) {
    if (const std::optional<ProcessInfo> straggler = process_info(pid)) report(describe(*straggler));
  }
  if (pids.size() > most_named) report(std::to_string(pids.size() - most_named) + " more processes");
}

}  // namespace errand::detail
