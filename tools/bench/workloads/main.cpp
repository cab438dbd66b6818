// Runs one workload on errand: bench_errand WORKLOAD SIZE WORKERS

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "common/process_status.hpp"
#include "workload.hpp"

namespace bench {
namespace {

unsigned workers = 0;
std::chrono::steady_clock::time_point started;
Latencies reported;

std::map<std::string, Workload>& registered() {
  static std::map<std::string, Workload> workloads;
  return workloads;
}

[[noreturn]] void measure(const Workload& workload, long size) {
  restart_clock();
  const long checksum = workload.run(size);
  const std::chrono::duration<double, std::milli> took = now() - started;
  std::printf("%s %.3f %ld %ld\n", workload.name, took.count(), checksum, tools::memory_in_use());
  for (const auto latency : reported) std::printf("%ld\n", latency.count());
  std::fflush(stdout);
  std::_Exit(0);  // Like the peers, it does not wait for what is left to be torn down.
}

}  // namespace

Registration::Registration(std::initializer_list<Workload> workloads) {
  for (const Workload& workload : workloads) registered().emplace(workload.name, workload);
}

Options options() { return {.workers = workers, .log_level = LogLevel::off}; }

void restart_clock() { started = now(); }

void report_latencies(Latencies latencies) { reported = std::move(latencies); }

}  // namespace bench

int main(int argc, char** argv) try {
  using namespace bench;
  if (argc != 4 || !registered().contains(argv[1])) return 3;
  const Workload& workload = registered().at(argv[1]);
  const long size = std::stol(argv[2]);
  workers = static_cast<unsigned>(std::stoul(argv[3]));
  if (workload.caller == Caller::thread) measure(workload, size);
  run(options(), [&] { measure(workload, size); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
