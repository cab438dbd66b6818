#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <errand/testing.hpp>
#include <functional>
#include <random>
#include <string>

namespace stress {

inline constexpr auto for_ever = std::chrono::hours::max();

// One runtime's life. The seed fixes every choice that the round makes; the threads' timing is up to the machine.
struct Round {
  std::uint64_t seed;
  unsigned workers;
  bool simulated = false;

  // Log lines are made, and thrown away.
  void run(errand::Options options, const std::function<void()>& root) const {
    options.workers = workers;
    options.log = [](errand::LogLevel, const std::string&) {};
    simulated ? errand::simulate(seed, {.runtime = options}, root) : errand::run(options, root);
  }
};

// Each returns how many operations it performed.
long run_mesh(const Round& round);
long run_trees(const Round& round);
long run_flood(const Round& round);
long run_threads(const Round& round);

// Prints the fault and the command that repeats the current round, and exits.
[[noreturn]] void fail(const std::string& fault);

inline void check(bool holds, const char* fault) {
  if (!holds) fail(fault);
}

class Dice {
 public:
  Dice(std::uint64_t seed, std::uint64_t stream) : engine_(seed * 1'000'003 + stream) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  bool one_in(std::size_t times) { return below(times) == 0; }
  // Often zero, and otherwise around the length of a wake-up.
  std::chrono::microseconds short_time() { return std::chrono::microseconds{one_in(3) ? 0 : below(300)}; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace stress
