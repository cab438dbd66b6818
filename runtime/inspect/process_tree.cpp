#include "inspect/process_tree.hpp"

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>
#include <errand/inspect.hpp>
#include <map>
#include <ostream>
#include <vector>

#include "process/current.hpp"
#include "process/describe.hpp"
#include "process/locked.hpp"
#include "process/running_systems.hpp"
#include "process/system.hpp"

namespace errand {

std::string detail::process_tree(System& system) {
  constexpr std::size_t deepest_indent = 16;  // A chain of a million would otherwise take a terabyte of spaces.
  std::vector<Pid> living = system.living();
  std::ranges::sort(living);
  std::map<Pid, std::vector<Pid>> children;  // Those whose parent has ended are under the default Pid.
  for (const Pid pid : living) {
    const Locked process{pid};
    if (!process || system.timer_holder.is(pid)) continue;
    children[std::ranges::binary_search(living, process->parent) ? process->parent : Pid{}].push_back(pid);
  }

  std::string tree;
  std::vector<std::pair<Pid, std::size_t>> pending;
  const auto add_children_of = [&](Pid parent, std::size_t depth) {
    const auto entry = children.extract(parent);
    if (!entry) return;
    for (const Pid child : boost::adaptors::reverse(entry.mapped())) pending.emplace_back(child, depth);
  };
  // A parent that ended between the two looks is in no list, and its children come last.
  while (!children.empty()) {
    add_children_of(children.begin()->first, 0);
    while (!pending.empty()) {
      const auto [pid, depth] = pending.back();
      pending.pop_back();
      if (const std::string line = whereabouts(pid); !line.empty()) {
        tree += std::string(2 * std::min(depth, deepest_indent), ' ') + as_one_line(line) + '\n';
      }
      add_children_of(pid, depth + 1);
    }
  }
  return tree;
}

void dump(std::ostream& out) {
  std::string text;
  if (detail::System* own = detail::current_system()) {
    text = detail::process_tree(*own);
  } else {
    const detail::RunningSystems running;
    for (detail::System* system : running.list) text += detail::process_tree(*system);
    for (detail::System* system : running.stopping) text += detail::process_tree(*system);
  }
  out << text;
}

}  // namespace errand
