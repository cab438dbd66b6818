#pragma once

#include <filesystem>
#include <optional>

namespace errand::detail {

// The CPUs this program may use: its affinity mask, cut down to its cgroup's quota.
unsigned usable_cpus();

// The tightest CPU quota on the way from this program's cgroup (v1 or v2) to the top, rounded up to whole CPUs.
// `root` is the folder that holds proc/ and sys/.
std::optional<unsigned> cgroup_cpu_quota(const std::filesystem::path& root);

}  // namespace errand::detail
