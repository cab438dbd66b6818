#include "observer/page_state.hpp"

#include <unistd.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <cerrno>
#include <sstream>
#include <tuple>
#include <unordered_map>

#include "inspect/json.hpp"

namespace errand::detail {
namespace {

namespace json = boost::json;
using Entry = Census::Entry;

constexpr std::size_t most_rows = 50;
constexpr std::size_t most_nodes = 400;
constexpr std::size_t most_branches = 50;
constexpr std::size_t most_leaves = 12;
constexpr std::size_t longest_text = 300;

json::value shown(const auto& value) {
  return json_text((std::ostringstream{} << value).str().substr(0, longest_text));
}

// Null if the process has ended since it was counted.
json::value row_for(const Entry& entry) {
  const std::optional<ProcessInfo> info = process_info(entry.pid);
  if (!info) return nullptr;
  json::array waits_for;
  for (const std::string& type : info->waits_for) waits_for.push_back(shown(type));
  json::array mail;
  for (const auto& [type, count] : info->queued_by_type) mail.push_back({{"type", shown(type)}, {"count", count}});
  return {{"pid", to_string(info->pid)},
          {"label", shown(info->label)},
          {"name", shown(info->name)},
          {"state", shown(info->state)},
          {"waits_in", info->waits_in ? shown(*info->waits_in) : nullptr},
          {"waits_for", std::move(waits_for)},
          {"file", shown(info->location.file_name())},
          {"line", info->location.line()},
          {"queued", info->queued},
          {"mail", std::move(mail)},
          {"rate", entry.rate}};
}

json::array rows_with_most(std::span<const Entry> entries, auto measure) {
  std::vector<Entry> top(std::min(entries.size(), most_rows));
  std::ranges::partial_sort_copy(entries, top, std::greater{}, measure, measure);
  json::array rows;
  for (const Entry& entry : top) {
    if (json::value row = row_for(entry); !row.is_null()) rows.push_back(std::move(row));
  }
  return rows;
}

// The supervision trees, cut down to what a page can show. Supervisors are kept before other children.
class Forest {
 public:
  explicit Forest(std::span<const Entry> entries) {
    for (const Entry& entry : entries) {
      if (entry.supervisor) ++families_[entry.supervisor].size;
    }
    for (const Entry& entry : entries) {
      const bool is_branch = families_.contains(entry.pid);
      if (!is_branch && !entry.supervisor) continue;
      Family& family = families_[entry.supervisor];
      if (!entry.supervisor) ++family.size;
      auto& kept = is_branch ? family.branches : family.leaves;
      if (kept.size() < (is_branch ? most_branches : most_leaves)) kept.push_back(&entry);
    }
  }

  // The children of `parent`, and how many more it has. The default Pid stands above the roots.
  json::object below(Pid parent, unsigned depth = 0) {
    constexpr unsigned deepest = 12;
    json::array children;
    const auto family = families_.find(parent);
    if (family == families_.end()) return {};
    for (const auto* kept : {&family->second.leaves, &family->second.branches}) {
      for (const Entry* entry : *kept) {
        json::value node = nodes_ < most_nodes && depth < deepest ? row_for(*entry) : nullptr;
        if (node.is_null()) continue;
        ++nodes_;
        for (auto& member : below(entry->pid, depth + 1)) node.as_object().insert(std::move(member));
        children.push_back(std::move(node));
      }
    }
    const std::size_t more = family->second.size - children.size();
    return {{"children", std::move(children)}, {"more", more}};
  }

 private:
  struct Family {
    std::size_t size = 0;
    std::vector<const Entry*> branches;
    std::vector<const Entry*> leaves;
  };

  std::unordered_map<Pid, Family> families_;
  std::size_t nodes_ = 0;
};

double in_seconds(auto duration) { return std::chrono::duration<double>{duration}.count(); }

json::array latest_first(std::vector<Tally::Crash> crashes) {
  std::ranges::sort(crashes, std::greater{}, &Tally::Crash::time);
  json::array rows;
  for (const Tally::Crash& crash : std::span{crashes}.first(std::min(crashes.size(), most_rows))) {
    rows.push_back({{"time", in_seconds(crash.time.time_since_epoch())},
                    {"pid", to_string(crash.pid)},
                    {"label", shown(crash.label)},
                    {"reason", shown(crash.reason)}});
  }
  return rows;
}

json::object totals_of(const Stats& stats) {
  json::array busy;
  for (const auto time : stats.busy) busy.push_back(in_seconds(time));
  const Stats::Drops& drops = stats.drops;
  return {{"processes", stats.processes}, {"queued", stats.queued},
          {"timers", stats.timers},       {"workers", stats.workers},
          {"messages", stats.messages},   {"crashes", stats.crashes},
          {"restarts", stats.restarts},   {"drops", drops.full + drops.expired + drops.unhandled + drops.dead},
          {"busy", std::move(busy)}};
}

}  // namespace

std::string page_state(Instant time, const Stats& stats, std::span<const Entry> entries,
                       std::vector<Tally::Crash> crashes) {
  const auto mailbox = [](const Entry& entry) { return std::tuple{entry.queued, entry.rate}; };
  const auto activity = [](const Entry& entry) { return std::tuple{entry.rate, entry.events}; };
  return json::serialize(json::object{{"program", shown(program_invocation_short_name)},
                                      {"os_pid", getpid()},
                                      {"time", in_seconds(time.time_since_epoch())},
                                      {"totals", totals_of(stats)},
                                      {"tree", Forest{entries}.below({})},
                                      {"by_mailbox", rows_with_most(entries, mailbox)},
                                      {"by_activity", rows_with_most(entries, activity)},
                                      {"crashes", latest_first(std::move(crashes))}});
}

}  // namespace errand::detail
