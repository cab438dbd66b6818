#include <errand/simulate.hpp>

#include "process/current.hpp"
#include "simulation/simulation.hpp"

namespace errand {
namespace {

void check_on_ordinary_thread(const char* call) {
  if (detail::Worker::current() == nullptr && detail::current_system() == nullptr) return;
  throw std::logic_error{std::string{"errand::"} + call +
                         " takes over its thread, so it must not be called in a process"};
}

std::string current_what() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return to_string(Reason::error(std::current_exception()));
  }
}

}  // namespace

void detail::simulate_body(std::uint64_t seed, const SimulationOptions& options, BodyPtr body) {
  check_on_ordinary_thread("simulate");
  FiberPool fibers{&Worker::run_tasks};
  Simulation simulation{seed, options, fibers, options.trace_all ? options.trace : nullptr};
  try {
    simulation.run(std::move(body));
  } catch (...) {
    if (options.trace != nullptr && !options.trace_all)
      *options.trace << Failure{seed, current_what(), simulation.trace()};
    throw;
  }
}

std::optional<Failure> detail::explore_body(long runs, const SimulationOptions& options,
                                            const std::function<void(const char*& fault)>& body) {
  check_on_ordinary_thread("explore");
  if (runs <= 0) throw std::invalid_argument{"errand::explore: the number of runs must be positive"};
  SimulationOptions quiet = options;
  if (!quiet.runtime.log) quiet.runtime.log_level = LogLevel::off;
  FiberPool fibers{&Worker::run_tasks};
  for (std::uint64_t seed = 1; std::cmp_less_equal(seed, runs); ++seed) {
    Simulation simulation{seed, quiet, fibers, options.trace_all ? options.trace : nullptr};
    const char* fault = nullptr;
    try {
      simulation.run(make_body([&] { body(fault); }));
    } catch (...) {
      return Failure{seed, current_what(), simulation.trace()};
    }
    if (fault != nullptr) return Failure{seed, fault, simulation.trace()};
  }
  return std::nullopt;
}

std::ostream& operator<<(std::ostream& out, const Failure& failure) {
  out << failure.trace << "seed " << failure.seed << " fails: " << failure.what;
  return failure.what.ends_with('\n') ? out : out << '\n';
}

}  // namespace errand
