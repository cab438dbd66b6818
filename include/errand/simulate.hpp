#pragma once

#include <concepts>
#include <cstdint>
#include <errand/detail/body.hpp>
#include <errand/runtime.hpp>
#include <functional>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

namespace errand {

struct SimulationOptions {
  // Kills up to this many supervised children in each run, at moments that the seed chooses. At most 10,000.
  unsigned kills = 0;
  // A step runs one process up to its next wait, or brings one message to a mailbox.
  std::uint64_t max_steps = 10'000'000;
  // Where simulate() prints the last 1,000 events of a run that fails. It may be null.
  std::ostream* trace = &std::cerr;
  // Prints every event as it happens instead, whether or not the run fails.
  bool trace_all = false;
  // `workers` and `blocking_threads` do not apply. Without a `log`, explore() logs nothing.
  Options runtime{};
};

// Nothing can run any more, or the run has passed max_steps. what() says where each process waits, and for what.
class Deadlock : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Failure {
  std::uint64_t seed;
  std::string what;
  std::string trace;  // The last 1,000 events.
};

std::ostream& operator<<(std::ostream& out, const Failure& failure);

namespace detail {
void simulate_body(std::uint64_t seed, const SimulationOptions& options, BodyPtr body);
std::optional<Failure> explore_body(long runs, const SimulationOptions& options,
                                    const std::function<void(const char*& fault)>& body);
}  // namespace detail

// Like run(), but on the calling thread and in virtual time, which moves on when every process waits. The seed picks
// the order in which processes run and messages arrive, keeping only the order from one sender to one receiver. One
// seed always gives one run. Throws Deadlock; or std::logic_error if it is called in a process, or if the body uses a
// process from outside or a time from steady_clock::now().
template <std::invocable Function>
std::invoke_result_t<Function> simulate(std::uint64_t seed, const SimulationOptions& options, Function&& body) {
  detail::Returned<std::invoke_result_t<Function>> result;
  detail::simulate_body(seed, options, result.body_for(std::forward<Function>(body)));
  if (result.missing()) throw ExitError{Reason::normal()};
  return result.take();
}

template <std::invocable Function>
std::invoke_result_t<Function> simulate(std::uint64_t seed, Function&& body) {
  return errand::simulate(seed, {}, std::forward<Function>(body));
}

// Simulates `body` with the seeds 1 to `runs`, and returns the first failure: a run that simulate() would end by
// throwing, or in which `body` returns the bool `false`.
template <class Function>
  requires std::invocable<Function&>
[[nodiscard]] std::optional<Failure> explore(long runs, const SimulationOptions& options, Function&& body) {
  return detail::explore_body(runs, options, [&body](const char*& fault) {
    using Result = std::invoke_result_t<Function&>;
    if constexpr (!std::is_void_v<Result>) fault = "the body quit without a result";
    if constexpr (std::is_same_v<Result, bool>) {
      fault = std::invoke(body) ? nullptr : "the body returned false";
    } else {
      static_cast<void>(std::invoke(body));
      fault = nullptr;
    }
  });
}

template <class Function>
  requires std::invocable<Function&>
[[nodiscard]] std::optional<Failure> explore(long runs, Function&& body) {
  return errand::explore(runs, {}, body);
}

}  // namespace errand
