#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <errand/detail/body.hpp>
#include <errand/drop_cause.hpp>
#include <errand/pid.hpp>
#include <errand/reason.hpp>
#include <errand/spawn.hpp>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

namespace errand {

enum class LogLevel : std::uint8_t { info, warning, error, off };

std::ostream& operator<<(std::ostream& out, LogLevel level);

// The two hooks may run on any thread, inside any send. They may send, but must not wait or throw.
struct Options {
  // Threads that run processes, at most 4,096. Zero means one per usable CPU, after affinity and cgroup quota.
  unsigned workers = 0;
  // Address space reserved for each stack: 16 KiB to 1 GiB. Only the pages that a process touches take memory.
  std::size_t stack_size = std::size_t{256} << 10;
  // Processes alive at once, at most 2^26.
  std::size_t max_processes = std::size_t{1} << 24;
  // Gets the lines, one call at a time. By default lines go to stderr, at most 20 a second.
  std::function<void(LogLevel, const std::string& line)> log{};
  // Told of each dropped message. Calls may overlap. If what it sends is dropped it is told of that too, but
  // not of what it sends in turn.
  std::function<void(Pid target, DropCause, const std::string& type_name)> on_dead_letter{};
  // The most jobs that blocking() runs at once.
  unsigned blocking_threads = 64;
  // Lines below this level are not logged.
  LogLevel log_level = LogLevel::info;
  // A process that runs for this long without waiting is logged, once.
  std::chrono::milliseconds long_hold{1000};
  // So is one whose unbounded mailbox grows past this many messages.
  std::size_t long_mailbox = 100'000;
};

namespace detail {
class System;
}

// A set of threads and the processes on them. Several may exist at once, and their processes may talk to each other.
class Runtime {
 public:
  // Throws std::invalid_argument, naming an option that is out of range.
  explicit Runtime(Options options = {});
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  // Kills the remaining processes, quietly, and waits while they unwind. Whatever they spawn meanwhile never runs.
  ~Runtime();

  // Like errand::spawn, from any thread.
  template <class... Arguments, concepts::ProcessBody<Arguments...> Function>
  Pid spawn(const SpawnOptions& options, Function&& function, Arguments&&... arguments) {
    return start(options, detail::make_body(std::forward<Function>(function), std::forward<Arguments>(arguments)...));
  }

  template <class... Arguments, concepts::ProcessBody<Arguments...> Function>
  Pid spawn(Function&& function, Arguments&&... arguments) {
    return spawn(SpawnOptions{}, std::forward<Function>(function), std::forward<Arguments>(arguments)...);
  }

  // Runs `body` as a process and blocks the calling thread until it ends. Returns its result or rethrows its
  // exception. Throws ExitError if a signal ended it, or if it quit abnormally or without a result.
  template <std::invocable Function>
  std::invoke_result_t<Function> run(Function&& body) {
    return run_root(std::forward<Function>(body), false);
  }

  unsigned workers() const noexcept;

 private:
  template <std::invocable Function>
  friend std::invoke_result_t<Function> run(Options options, Function&& body);

  template <class Function>
  std::invoke_result_t<Function> run_root(Function&& body, bool last) {
    detail::Returned<std::invoke_result_t<Function>> result;
    await_root(result.body_for(std::forward<Function>(body)), last);
    if (result.missing()) throw ExitError{Reason::normal()};
    return result.take();
  }

  Pid start(const SpawnOptions& options, detail::BodyPtr body);
  void await_root(detail::BodyPtr body, bool last);

  std::unique_ptr<detail::System> system_;
};

// Runtime::run on a runtime that lasts just as long.
template <std::invocable Function>
std::invoke_result_t<Function> run(Options options, Function&& body) {
  return Runtime{std::move(options)}.run_root(std::forward<Function>(body), true);
}

template <std::invocable Function>
std::invoke_result_t<Function> run(Function&& body) {
  return errand::run(Options{}, std::forward<Function>(body));
}

}  // namespace errand
