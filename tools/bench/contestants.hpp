#pragma once

#include <optional>
#include <string>
#include <vector>

namespace bench {

struct Trial {
  std::string workload;
  long size;
  int workers;
  long connections = 0;  // To an echo server.
};

struct Measurement {
  double milliseconds = 0;
  long checksum = 0;
  double bytes = 0;                 // What the program says that it used, or else its peak resident memory.
  std::vector<double> latencies{};  // In nanoseconds.
};

// A program that runs one workload, prints "workload milliseconds checksum [bytes]" and then any latencies, one to a
// line, and exits with 3 if it lacks the workload. For an echo workload it prints the port that it listens on instead,
// and serves until it is killed.
struct Contestant {
  std::string name;
  std::vector<std::string> (*command)(const Trial&);
  bool is_floor = false;  // It is no peer, but shows what the machine allows.

  // Nothing if it lacks the workload. Throws if it fails.
  std::optional<Measurement> run(const Trial& trial) const;
};

// errand, then each peer that was found when this tool was built.
std::vector<Contestant> installed_contestants();

}  // namespace bench
