#include "process/describe.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/join.hpp>
#include <errand/detail/exchange.hpp>
#include <map>
#include <sstream>
#include <vector>

#include "process/locked.hpp"

namespace errand::detail {
namespace {

std::string types_in(const Signature& signature, Wait wait) {
  if (signature.catches_all) return "any message";
  std::span<const Alternative> clauses = signature.alternatives;
  if (wait == Wait::server) clauses = clauses.subspan(1, clauses.size() - 2);  // It adds one for Exit at each end.
  std::vector<std::string> names;
  for (const Alternative& alternative : clauses) {
    if (alternative.type == nullptr || alternative.type->internal) continue;
    if (std::ranges::count(names, alternative.type->name) == 0) names.push_back(alternative.type->name);
  }
  return names.empty() ? "no message" : boost::join(names, " or ");
}

std::string wait_of(const Process& process) {
  constexpr std::array calls{"receive", "server", "call", "send_wait", "sleep", "blocking", "a Scope"};
  std::string text = std::string{"waits in "} + calls.at(static_cast<std::size_t>(process.waiting_in));
  if (process.waiting_at.place.line() != 0) text += " at " + describe(process.waiting_at);
  if (process.waiting_in == Wait::receive || process.waiting_in == Wait::server) {
    text += " for " + types_in(*static_cast<const Signature*>(process.awaited), process.waiting_in);
  } else if (process.waiting_in == Wait::call) {
    text += " for the reply to " + static_cast<const Exchange*>(process.awaited)->call_type().name;
  }
  if (process.shields > 0) return text + ", uninterruptibly";
  return process.has_alert(Process::doomed) ? text + ", while it unwinds" : text;
}

// The count stops at a limit, since senders wait for the lock meanwhile.
std::string mail_of(const Process& process) {
  std::map<std::string_view, std::size_t> counts;
  std::size_t allowance = 10'000;
  const auto count = [&](const EnvelopeQueue& queue) {
    for (Envelope* envelope = queue.front(); envelope != nullptr && allowance > 0; envelope = envelope->next) {
      const Ticket* const ticket = Ticket::from(*envelope);
      if (ticket == nullptr || ticket->live()) ++counts[envelope->type->name];
      --allowance;
    }
  };
  count(process.unread);
  count(process.inbox);
  if (process.ties) count(process.ties->urgent_inbox);
  if (const Extras* extras = process.extras.get()) {
    count(extras->urgent_unread);
    extras->urgent_skipped.for_each_lane(count);
    extras->skipped.for_each_lane(count);
  }

  std::vector<std::string> parts;
  for (const auto& [name, number] : counts) parts.push_back(std::to_string(number) + ' ' + std::string{name});
  return parts.empty() ? "" : "; queued: " + boost::join(parts, ", ") + (allowance == 0 ? " and more" : "");
}

}  // namespace

std::string describe(CallSite site) { return site.place.file_name() + (':' + std::to_string(site.place.line())); }

std::string describe(std::chrono::nanoseconds time) {
  return (std::ostringstream{} << std::chrono::duration<double, std::milli>{time}.count() << " ms").str();
}

std::string describe(const Process& process) {
  return "process " + to_string(process.id) + (process.label ? " \"" + *process.label + '"' : "");
}

std::string whereabouts(Pid pid) {
  const Locked process{pid};
  if (!process) return {};
  const std::string who = describe(*process) + ", which ";
  if (process->parked) return who + wait_of(*process) + mail_of(*process);
  const std::string last =
      process->waiting_at.place.line() != 0 ? "; it last waited at " + describe(process->waiting_at) : "";
  return who + "is computing, blocking its thread or waiting for its turn" + last;
}

void report_stragglers(Log& log, const std::string& stopper, std::span<const Pid> pids) {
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
