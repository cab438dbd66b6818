#pragma once

// Catch2's assertions are not thread-safe, so only the root process and the test's own thread make them. Other
// processes report to the root by message.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <errand/errand.hpp>
#include <errand/testing.hpp>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "catch.hpp"
#include "support/sanitizers.hpp"

namespace test {

using namespace errand;
using namespace std::chrono_literals;
using Kind = Reason::Kind;

inline const bool sanitized = detail::has_asan() || detail::has_tsan();
inline constexpr bool emulated = sizeof EMULATOR > 1;
inline const bool instrumented = sanitized || emulated;
inline constexpr auto for_ever = std::chrono::hours::max();

// Sanitizers and emulators make each operation, and above all each stack, many times dearer.
inline long scaled(long count) { return instrumented ? count / 100 : count; }

// Makes CTest report the test as skipped. The caller then returns.
void skip(const char* why);

// What a runtime passed to its hooks.
class Record {
 public:
  struct DeadLetter {
    Pid target;
    DropCause cause;
    std::string type;
  };

  Options hooked(Options options);
  std::vector<std::string> lines() const;
  std::vector<DeadLetter> dead_letters() const;
  long lines_with(const std::string& text) const;
  long dropped(DropCause cause) const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> lines_;
  std::vector<DeadLetter> dead_letters_;
};

// Calls `check` with options for 1, 2 and 8 workers and a silent log.
void for_each_worker_count(const std::function<void(Options)>& check);
// Runs `root` on each of those runtimes.
void run_on_each(const std::function<void()>& root);
void run_on_each(const std::function<void(Record&)>& root, const Options& base = {});
// Simulates `root` with each of a handful of seeds. Times are then exact, and any sleep lets the other processes do all
// that they can at that moment.
void simulate_each(const std::function<void()>& root);
void simulate_each(const std::function<void(Record&)>& root);

class Stopwatch {
 public:
  std::chrono::nanoseconds elapsed() const { return now() - start_; }

 private:
  std::chrono::steady_clock::time_point start_ = now();
};

// Runs `body` as a process and returns why it ended.
Reason outcome_of(std::function<void()> body, const SpawnOptions& options = {});
Reason await_down(Ref ref);
// Waits until it is killed.
void idle();
bool mailbox_is_empty();
// Whether `condition` comes true within 30 s. For a process or a thread.
bool eventually(const std::function<bool()>& condition);
// Whether errand's threads come to make no wake-ups for a while.
bool comes_to_rest();
// Computes, without ever waiting, until `flag` is set.
void spin_until(const std::atomic<bool>& flag);
// How many bytes the program grew by while `work` ran for the second time.
long growth_during(const std::function<void()>& work);
// The CallError that `action` throws.
CallError call_error_of(const std::function<void()>& action);

class OnDestruction {
 public:
  explicit OnDestruction(std::function<void()> action) : action_(std::move(action)) {}
  OnDestruction(OnDestruction&& other) noexcept : action_(std::exchange(other.action_, nullptr)) {}
  ~OnDestruction() {
    if (action_) action_();
  }

 private:
  std::function<void()> action_;
};

struct Ready {};
struct Go {};

// Runs a program of this build through the shell.
struct ProgramResult {
  int status;          // As the shell reports it: 128 plus the number of a fatal signal.
  std::string output;  // Both streams.
};
ProgramResult run_program(const std::string& command);
std::string read_test_file(const std::string& path);

}  // namespace test
