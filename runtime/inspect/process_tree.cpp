#include "inspect/process_tree.hpp"

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>
#include <errand/inspect.hpp>
#include <map>
#include <ostream>
#include <vector>

#include "process/describe.hpp"

namespace errand {

std::string detail::process_tree() {
  constexpr std::size_t deepest_indent = 16;  // A chain of a million would otherwise take a terabyte of spaces.
  const std::vector<ProcessInfo> infos = processes();
  std::map<Pid, std::vector<const ProcessInfo*>> children;  // Those whose parent has ended are under the default Pid.
  for (const ProcessInfo& info : infos) {
    const bool has_parent = std::ranges::binary_search(infos, info.parent, {}, &ProcessInfo::pid);
    children[has_parent ? info.parent : Pid{}].push_back(&info);
  }

  std::string tree;
  std::vector<std::pair<const ProcessInfo*, std::size_t>> pending;
  const auto add_children_of = [&](Pid parent, std::size_t depth) {
    const auto entry = children.extract(parent);
    if (!entry) return;
    for (const ProcessInfo* child : boost::adaptors::reverse(entry.mapped())) pending.emplace_back(child, depth);
  };
  for (add_children_of(Pid{}, 0); !pending.empty();) {
    const auto [info, depth] = pending.back();
    pending.pop_back();
    tree += std::string(2 * std::min(depth, deepest_indent), ' ') + as_one_line(describe(*info)) + '\n';
    add_children_of(info->pid, depth + 1);
  }
  return tree;
}

void dump(std::ostream& out) {
  const Stats sum = stats();
  out << detail::process_tree() << "processes " << sum.processes << ", spawned " << sum.spawned << ", messages "
      << sum.messages << ", queued " << sum.queued << ", timers " << sum.timers << ", crashes " << sum.crashes
      << ", restarts " << sum.restarts << ", steals " << sum.steals << "; dropped as full " << sum.drops.full
      << ", expired " << sum.drops.expired << ", unhandled " << sum.drops.unhandled << ", dead " << sum.drops.dead
      << '\n';
}

}  // namespace errand
