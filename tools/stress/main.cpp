// Runs seeded random rounds until the time is up or one of them finds a fault.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <mutex>
#include <random>
#include <vector>

#include "common/command_line.hpp"
#include "round.hpp"

namespace stress {
namespace {

using Clock = std::chrono::steady_clock;

struct Settings {
  std::uint64_t seed = std::random_device{}();
  double duration = 10;
  std::vector<unsigned> workers{1, 2, 3, 16};
  double patience = 60;
};

Settings settings;
Round current;
std::uint64_t rounds_done = 0;

// A lost wake-up shows as a round that never ends.
long run_with_patience(const Round& round) {
  std::future<long> operations =
      std::async(std::launch::async, [&] { return run_mesh(round) + run_trees(round) + run_flood(round); });
  if (operations.wait_for(std::chrono::duration<double>{settings.patience}) != std::future_status::ready) {
    fail("the round hangs: a wake-up or a process was lost");
  }
  return operations.get();
}

void run() {
  std::printf("stress: seed %lu, %g s\n", settings.seed, settings.duration);
  const auto start = Clock::now();
  long operations = 0;
  double elapsed = 0;
  for (int reports = 1; elapsed < settings.duration; ++rounds_done) {
    current = {settings.seed + rounds_done, settings.workers[rounds_done % settings.workers.size()]};
    operations += run_with_patience(current);
    elapsed = std::chrono::duration<double>{Clock::now() - start}.count();
    if (elapsed < reports || elapsed >= settings.duration) continue;
    reports = static_cast<int>(elapsed) + 1;
    std::printf("%5.0f s  %8lu rounds  %12ld operations\n", elapsed, rounds_done + 1, operations);
    std::fflush(stdout);
  }
  std::printf("stress: no fault in %lu rounds and %ld operations\n", rounds_done, operations);
}

}  // namespace

void fail(const std::string& fault) {
  static std::mutex first_only;
  first_only.lock();
  std::fflush(stdout);
  std::fprintf(stderr, "stress: FAILED: %s\nRepeat it with: tools/run stress --seed %lu --workers %u --duration %g\n",
               fault.c_str(), current.seed, current.workers, settings.duration);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace stress

int main(int argc, char** argv) try {
  namespace options = tools::options;
  using stress::settings;
  options::options_description described{"Usage: stress [options]\nOptions"};
  auto add = described.add_options();
  add("seed", options::value(&settings.seed), "seed of the first round; each round adds one (default: random)");
  add("duration", tools::positive(settings.duration, "duration"), "seconds to run for");
  add("workers", options::value(&settings.workers),
      "worker threads; may be repeated (default: 1, 2, 3 and 16 in turn)");
  add("patience", tools::positive(settings.patience, "patience"), "seconds after which a round counts as hung");
  tools::parse_command_line(argc, argv, described);
  stress::run();
} catch (const std::exception& error) {
  stress::fail(error.what());
}
