// Runs seeded random rounds until the time is up or one of them finds a fault.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <errand/inspect.hpp>
#include <future>
#include <iostream>
#include <mutex>
#include <random>
#include <vector>

#include "common/command_line.hpp"
#include "perturbation.hpp"
#include "round.hpp"

namespace stress {
namespace {

using Clock = std::chrono::steady_clock;

struct Profile {
  std::string_view name;
  std::string_view subject;
  long (*run)(const Round& round);
  bool by_default = true;
};

long run_simulated(const Round& round) {
  const Round simulated{.seed = round.seed, .workers = 1, .simulated = true};
  return run_trees(simulated) + run_flood(simulated);
}

long run_hang(const Round& round) {
  round.run({}, [] { errand::receive<Round>(); });
  return 0;
}

constexpr std::array<Profile, 6> profiles{{
    {"mesh", "spawns, messages, calls, links, monitors and kills", run_mesh},
    {"trees", "supervision trees, names and pools", run_trees},
    {"flood", "bounded mailboxes, quotas and timers", run_flood},
    {"threads", "stalls, pinned processes, blocking jobs, two runtimes and dumps", run_threads},
    {"simulated", "trees and flood under simulation, where messages overtake", run_simulated},
    {"hang", "waits for ever, to show the hang detector; only if named", run_hang, false},
}};

struct Settings {
  std::uint64_t seed = std::random_device{}();
  double duration = 10;
  std::vector<unsigned> workers{1, 2, 3, 16};
  std::vector<std::string> profiles;
  bool perturb = false;
  double patience = 60;
};

Settings settings;
Round current;
const Profile* current_profile = profiles.data();

void report(const std::string& fault) {
  static std::mutex first_only;
  first_only.lock();
  std::cout << std::flush;
  std::cerr << "stress: FAILED: " << fault << "\nRepeat it with: tools/run stress --seed " << current.seed
            << " --workers " << current.workers << " --profile " << current_profile->name << " --duration "
            << settings.duration << (settings.perturb ? " --perturb" : "") << '\n';
}

// A lost wake-up shows as a round that never ends.
long run_with_patience(const Profile& profile) {
  current_profile = &profile;
  std::future<long> operations = std::async(std::launch::async, profile.run, current);
  if (operations.wait_for(std::chrono::duration<double>{settings.patience}) != std::future_status::ready) {
    report("the round hangs: a wake-up or a process was lost");
    alarm(30);  // The dump would hang too on a lock that is never released.
    errand::dump(std::cerr);
    std::_Exit(EXIT_FAILURE);
  }
  return operations.get();
}

bool is_chosen(const Profile& profile) {
  return settings.profiles.empty() ? profile.by_default : std::ranges::count(settings.profiles, profile.name) != 0;
}

void run() {
  std::printf("stress: seed %lu, %g s\n", settings.seed, settings.duration);
  const std::jthread perturbation = settings.perturb ? start_perturbation(settings.seed) : std::jthread{};
  const auto start = Clock::now();
  std::uint64_t rounds = 0;
  long operations = 0;
  double elapsed = 0;
  for (int reports = 1; elapsed < settings.duration; ++rounds) {
    current = {settings.seed + rounds, settings.workers[rounds % settings.workers.size()]};
    for (const Profile& profile : profiles) operations += is_chosen(profile) ? run_with_patience(profile) : 0;
    elapsed = std::chrono::duration<double>{Clock::now() - start}.count();
    if (elapsed < reports || elapsed >= settings.duration) continue;
    reports = static_cast<int>(elapsed) + 1;
    std::printf("%5.0f s  %8lu rounds  %12ld operations\n", elapsed, rounds + 1, operations);
    std::fflush(stdout);
  }
  std::printf("stress: no fault in %lu rounds and %ld operations\n", rounds, operations);
}

std::string profile_help() {
  std::string help = "what each round does; may be repeated (default: all in turn)";
  for (const Profile& profile : profiles)
    help += "\n  " + std::string{profile.name} + ": \t" + std::string{profile.subject};
  return help;
}

void check_profiles(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (std::ranges::count(profiles, name, &Profile::name) == 0) {
      throw tools::options::error{"there is no profile called " + name};
    }
  }
}

}  // namespace

void fail(const std::string& fault) {
  report(fault);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace stress

int main(int argc, char** argv) try {
  namespace options = tools::options;
  using stress::settings;
  options::options_description described{"Usage: stress [options]\nOptions", 110};
  auto add = described.add_options();
  add("seed", options::value(&settings.seed), "seed of the first round; each round adds one (default: random)");
  add("duration", tools::positive(settings.duration, "duration"), "seconds to run for");
  add("workers", options::value(&settings.workers),
      "worker threads; may be repeated (default: 1, 2, 3 and 16 in turn)");
  add("profile", options::value(&settings.profiles)->notifier(stress::check_profiles), stress::profile_help().c_str());
  add("perturb", options::bool_switch(&settings.perturb), "hold up threads at random instructions, by signals");
  add("patience", tools::positive(settings.patience, "patience"),
      "seconds after which a round counts as hung, and every process is dumped");
  tools::parse_command_line(argc, argv, described);
  stress::run();
} catch (const std::exception& error) {
  stress::fail(error.what());
}
