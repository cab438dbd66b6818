#include "process/snapshot.hpp"

#include <algorithm>
#include <array>
#include <errand/detail/exchange.hpp>
#include <ostream>

#include "process/locked.hpp"

namespace errand {
namespace detail {
namespace {

// Senders wait for the lock meanwhile.
constexpr std::size_t most_listed = 10'000;

std::vector<std::string> types_awaited(const Process& process) {
  if (process.waiting_in == Wait::call) return {static_cast<const Exchange*>(process.awaited)->call_type().name};
  if (process.waiting_in != Wait::receive && process.waiting_in != Wait::server) return {};
  const auto& signature = *static_cast<const Signature*>(process.awaited);
  if (signature.catches_all) return {"any message"};
  std::span<const Alternative> clauses = signature.alternatives;
  // A server adds one for Exit at each end.
  if (process.waiting_in == Wait::server) clauses = clauses.subspan(1, clauses.size() - 2);
  std::vector<std::string> names;
  for (const Alternative& alternative : clauses) {
    if (alternative.type == nullptr || alternative.type->internal) continue;
    if (std::ranges::count(names, alternative.type->name) == 0) names.push_back(alternative.type->name);
  }
  return names;
}

void count_mail(const Process& process, ProcessInfo& info) {
  std::map<const MessageType*, std::size_t> counts;
  std::size_t seen = 0;
  std::size_t shells = 0;
  const auto count = [&](const EnvelopeQueue& queue) {
    for (Envelope* envelope = queue.front(); envelope != nullptr && seen < most_listed; envelope = envelope->next) {
      const Ticket* const ticket = Ticket::from(*envelope);
      ++(ticket == nullptr || ticket->live() ? counts[envelope->type] : shells);
      ++seen;
    }
  };
  if (process.parked) count(process.unread);
  count(process.inbox);
  if (process.ties) count(process.ties->urgent_inbox);
  if (const Extras* extras = process.parked ? process.extras.get() : nullptr) {
    count(extras->urgent_unread);
    extras->urgent_skipped.for_each_lane(count);
    extras->skipped.for_each_lane(count);
  }
  for (const auto& [type, number] : counts) info.queued_by_type[type->name] += number;
  info.queued = process.queued() - shells;
}

void list_ties(const Ties& ties, ProcessInfo& info) {
  std::copy_n(ties.links.begin(), std::min(ties.links.size(), most_listed), std::back_inserter(info.links));
  for (const auto& membership : ties.memberships) {
    const std::string_view name = membership->name();
    if (!name.empty() && (info.name.empty() || name < info.name)) info.name = name;
  }
  info.io_events = ties.steps_run;
}

}  // namespace

ProcessInfo snapshot_of(const Process& process) {
  ProcessInfo info;
  info.pid = process.id;
  if (process.label) info.label = *process.label;
  info.parent = process.parent;
  if (process.supervised) info.supervisor = process.parent;
  info.exiting = process.has_alert(Process::doomed);
  info.location = process.waiting_at.place;
  info.messages = process.messages();
  if (process.parked) {
    info.state = ProcessState::waiting;
    info.waits_in = process.waiting_in;
    info.waits_for = types_awaited(process);
    info.uninterruptible = process.shields > 0;
  } else {
    info.state = process.scheduler->is_running(process) ? ProcessState::running : ProcessState::runnable;
  }
  if (process.ties) list_ties(*process.ties, info);
  count_mail(process, info);
  return info;
}

}  // namespace detail

std::optional<ProcessInfo> process_info(Pid pid) {
  const detail::Locked process{pid};
  return process ? std::optional{detail::snapshot_of(*process)} : std::nullopt;
}

std::ostream& operator<<(std::ostream& out, ProcessState state) {
  constexpr std::array names{"running", "runnable", "waiting"};
  return out << names.at(static_cast<std::size_t>(state));
}

std::ostream& operator<<(std::ostream& out, WaitKind kind) { return out << detail::name_of(kind); }

}  // namespace errand
