#pragma once

#include <span>
#include <string_view>

namespace bench {

// One row of the report. A number after a colon in its name is its shape, such as the size of a ring.
struct Workload {
  std::string_view name;
  long size;
  long smallest = 1;  // Sizes are multiples of this.
  bool in_mean = true;
  bool reports_memory = false;
  bool reports_latency = false;  // In place of the time.
  long connections = 0;          // To an echo server.
  long (*checksum)(long size) = [](long units) { return units; };
};

struct Suite {
  std::string_view name;
  std::span<const Workload> workloads;
};

// The first is the default.
std::span<const Suite> suites();

}  // namespace bench
