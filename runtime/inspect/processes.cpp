#include <algorithm>
#include <errand/inspect.hpp>

#include "inspect/visible_systems.hpp"

namespace errand {

// The pids first, so that only their short walk keeps other threads from starting and stopping runtimes.
std::vector<ProcessInfo> processes() {
  std::vector<Pid> pids;
  detail::for_each_visible_system([&](detail::System& system) {
    for (const Pid pid : system.living()) {
      if (!system.timer_holder.is(pid)) pids.push_back(pid);
    }
  });
  std::ranges::sort(pids);
  std::vector<ProcessInfo> infos;
  infos.reserve(pids.size());
  for (const Pid pid : pids) {
    if (std::optional<ProcessInfo> info = process_info(pid)) infos.push_back(std::move(*info));
  }
  return infos;
}

}  // namespace errand
