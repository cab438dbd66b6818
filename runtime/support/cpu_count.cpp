#include "support/cpu_count.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

namespace errand::detail {
namespace {

namespace fs = std::filesystem;

// No limit reads "max" in v2 and -1 in v1.
std::optional<unsigned> quota_of(const fs::path& group, bool unified) {
  long quota = 0;
  long period = 0;
  if (unified) {
    std::ifstream{group / "cpu.max"} >> quota >> period;
  } else {
    std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{group / "cpu.cfs_period_us"} >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<unsigned>((quota + period - 1) / period);
}

unsigned cpus_in_affinity_mask() {
  std::array<cpu_set_t, 8> mask{};  // The kernel supports at most 8,192 CPUs.
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return 1;
  return static_cast<unsigned>(CPU_COUNT_S(sizeof mask, mask.data()));
}

}  // namespace

std::optional<unsigned> cgroup_cpu_quota(const fs::path& root) {
  std::optional<unsigned> tightest;
  std::ifstream memberships{root / "proc/self/cgroup"};
  std::string hierarchy;
  std::string controllers;
  std::string path;
  while (std::getline(memberships, hierarchy, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, path)) {
    const bool unified = controllers.empty();
    if (!unified && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    const fs::path mount = root / "sys/fs/cgroup" / (unified ? "" : "cpu");
    for (fs::path group = fs::path{path}.relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of(mount / group, unified)) tightest = std::min(*quota, tightest.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return tightest;
}

unsigned usable_cpus() {
  const unsigned cpus = cpus_in_affinity_mask();
  return std::min(cpus, cgroup_cpu_quota("/").value_or(cpus));
}

}  // namespace errand::detail
