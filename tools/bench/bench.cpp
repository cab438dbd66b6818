// Runs each workload on errand and on every installed peer, in turn, and prints medians and ratios.

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/command_line.hpp"
#include "contestants.hpp"

namespace bench {
namespace {

struct Workload {
  const char* name;
  long size;
  long smallest = 1;  // Sizes are multiples of this.
  bool in_mean = true;
  bool reports_memory = false;
  long connections = 0;
};

constexpr std::array workloads{
    Workload{.name = "pingpong", .size = 2'000'000},
    Workload{.name = "call", .size = 500'000},
    Workload{.name = "ring", .size = 5'000'000},
    Workload{.name = "fanin", .size = 5'000'000, .smallest = 100},
    Workload{.name = "big", .size = 1'200'000, .smallest = 120},
    Workload{.name = "skynet", .size = 1'000'000},
    Workload{.name = "bank", .size = 500'000},
    Workload{.name = "backlog", .size = 20'000, .in_mean = false},
    Workload{.name = "timers", .size = 1'000'000},
    Workload{.name = "restart", .size = 100'000, .smallest = 100},
    Workload{.name = "idle", .size = 1'000'000, .smallest = 1000, .reports_memory = true},
    Workload{.name = "echo_1", .size = 30'000, .in_mean = false, .connections = 1},
    Workload{.name = "echo_100", .size = 200'000, .in_mean = false, .connections = 100},
    Workload{.name = "echo_10k", .size = 200'000, .in_mean = false, .connections = 10'000},
    Workload{.name = "restart_throw", .size = 100'000, .smallest = 100},
    Workload{.name = "dynamic_100", .size = 100'000},
    Workload{.name = "dynamic_100k", .size = 100'000},
    Workload{.name = "pending_timers", .size = 10'000'000, .reports_memory = true},
    Workload{.name = "arm_cancel", .size = 5'000'000},
    Workload{.name = "lateness_p99", .size = 1000},
    Workload{.name = "unbounded", .size = 10'000'000, .smallest = 1000},
    Workload{.name = "drop_newest", .size = 10'000'000, .smallest = 1000},
    Workload{.name = "drop_oldest", .size = 10'000'000, .smallest = 1000},
    Workload{.name = "full_load", .size = 60'000},
    Workload{.name = "overload", .size = 60'000},
    Workload{.name = "parallel", .size = 64'000, .smallest = 64},
    Workload{.name = "traced", .size = 2'000'000},
    Workload{.name = "stats", .size = 1'000'000, .smallest = 1000},
    Workload{.name = "processes", .size = 1'000'000, .smallest = 1000},
    Workload{.name = "explore", .size = 50'000},
    Workload{.name = "virtual_ticks", .size = 86'400},
    Workload{.name = "parked", .size = 1'000'000, .smallest = 1000, .reports_memory = true},
};

struct Settings {
  std::vector<std::string> workloads;
  std::vector<int> workers{1, 2};
  int runs = 5;
  int scale = 0;
  bool alone = false;
};

long scaled_size(const Workload& workload, int scale) {
  const long size = std::lround(static_cast<double>(workload.size) * std::pow(10.0, scale));
  return std::max(size / workload.smallest, 1L) * workload.smallest;
}

long checksum_of(const Trial& trial) {
  return trial.workload == "skynet" ? trial.size * (trial.size - 1) / 2 : trial.size;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

// Per unit of the workload: one list of samples for each contestant, empty if it lacks the workload.
using Samples = std::vector<std::vector<double>>;
struct Results {
  Samples nanoseconds;
  Samples bytes;
  Samples latency_p99;
};

Results measure(const std::vector<Contestant>& contestants, const Trial& trial, int runs) {
  const Samples empty(contestants.size());
  Results results{empty, empty, empty};
  const auto units = static_cast<double>(trial.size);
  for (int run = 0; run < runs; ++run) {
    for (std::size_t index = 0; index < contestants.size(); ++index) {
      if (run > 0 && results.nanoseconds[index].empty()) continue;
      const auto measurement = contestants[index].run(trial);
      if (!measurement) continue;
      if (measurement->checksum != checksum_of(trial)) {
        throw std::runtime_error{contestants[index].name + " gave the wrong checksum on " + trial.workload};
      }
      results.nanoseconds[index].push_back(measurement->milliseconds * 1e6 / units);
      results.bytes[index].push_back(measurement->bytes / units);
      results.latency_p99[index].push_back(measurement->latency_p99);
    }
  }
  return results;
}

// Returns how many times better errand is than the best peer, or 0 if no peer has the workload.
double print_row(const std::string& label, int workers, const Samples& samples) {
  std::printf("%-14s %7d", label.c_str(), workers);
  double best_peer = INFINITY;
  for (const std::vector<double>& values : samples) {
    if (values.empty()) {
      std::printf(" %11s", "-");
      continue;
    }
    std::printf(" %11.1f", median(values));
    if (&values != &samples.front()) best_peer = std::min(best_peer, median(values));
  }
  const double ratio = std::isinf(best_peer) ? 0 : best_peer / median(samples.front());
  if (ratio > 0) std::printf(" %9.2fx", ratio);
  std::printf("\n");
  std::fflush(stdout);
  return ratio;
}

void run(const Settings& settings) {
  std::vector<Contestant> contestants = installed_contestants();
  if (settings.alone) contestants.resize(1);
  std::printf("Nanoseconds per unit, median of %d alternating runs. The ratio is the best peer over errand.\n\n",
              settings.runs);
  std::printf("%-14s %7s", "workload", "workers");
  for (const Contestant& contestant : contestants) std::printf(" %11s", contestant.name.c_str());
  std::printf(" %10s\n", "ratio");

  double log_sum = 0;
  int ratios = 0;
  for (const Workload& workload : workloads) {
    if (!settings.workloads.empty() && std::ranges::count(settings.workloads, workload.name) == 0) continue;
    for (const int workers : settings.workers) {
      const Trial trial{workload.name, scaled_size(workload, settings.scale), workers, workload.connections};
      const Results results = measure(contestants, trial, settings.runs);
      const double ratio = print_row(workload.name, workers, results.nanoseconds);
      if (workload.reports_memory) print_row("  in bytes", workers, results.bytes);
      if (workload.connections > 0) print_row("  p99 latency", workers, results.latency_p99);
      if (ratio == 0 || !workload.in_mean) continue;
      log_sum += std::log(ratio);
      ++ratios;
    }
  }
  if (ratios > 0)
    std::printf("\nGeometric mean of %d ratios, without backlog and echo: %.2fx\n", ratios, std::exp(log_sum / ratios));
}

void check_workloads(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (std::ranges::count(workloads, name, &Workload::name) == 0) {
      throw tools::options::error{"there is no workload called " + name};
    }
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  namespace options = tools::options;
  std::string names;
  for (const bench::Workload& workload : bench::workloads) names += std::string{" "} + workload.name;

  bench::Settings settings;
  options::options_description described{"Usage: bench [options] [workload...]\nWorkloads:" + names + "\nOptions"};
  auto add = described.add_options();
  add("workload", options::value(&settings.workloads)->notifier(bench::check_workloads), "run only this one");
  add("workers", options::value(&settings.workers), "worker threads; may be repeated (default: 1 and 2)");
  add("runs", tools::positive(settings.runs, "runs"), "runs of each program on each row");
  add("scale", options::value(&settings.scale)->default_value(0), "multiply sizes by this power of ten");
  add("alone", options::bool_switch(&settings.alone), "leave the peers out");
  tools::parse_command_line(argc, argv, described, options::positional_options_description{}.add("workload", -1));
  if (std::ranges::min(settings.workers) < 1) throw std::runtime_error{"--workers must be positive"};
  rlimit descriptors{};  // The servers inherit it.
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  bench::run(settings);
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench: %s\n", error.what());
  return 1;
}
