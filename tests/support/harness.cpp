#include "harness.hpp"

#include <sys/wait.h>

#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "common/process_status.hpp"

namespace test {

void skip(const char* why) { WARN("test-skipped: " << why); }

Options Record::hooked(Options options) {
  options.log = [this](LogLevel, const std::string& line) {
    const std::lock_guard guard{mutex_};
    lines_.push_back(line);
  };
  options.on_dead_letter = [this](Pid target, DropCause cause, const std::string& type) {
    const std::lock_guard guard{mutex_};
    dead_letters_.push_back({target, cause, type});
  };
  return options;
}

std::vector<std::string> Record::lines() const {
  const std::lock_guard guard{mutex_};
  return lines_;
}

std::vector<Record::DeadLetter> Record::dead_letters() const {
  const std::lock_guard guard{mutex_};
  return dead_letters_;
}

long Record::lines_with(const std::string& text) const {
  return std::ranges::count_if(lines(), [&](const std::string& line) { return line.find(text) != std::string::npos; });
}

long Record::dropped(DropCause cause) const { return std::ranges::count(dead_letters(), cause, &DeadLetter::cause); }

void for_each_worker_count(const std::function<void(Options)>& check) {
  for (const unsigned workers : {1U, 2U, 8U}) {
    CAPTURE(workers);
    check({.workers = workers, .log = [](LogLevel, const std::string&) {}});
  }
}

void run_on_each(const std::function<void()>& root) {
  for_each_worker_count([&](Options options) { run(std::move(options), root); });
}

void run_on_each(const std::function<void(Record&)>& root, const Options& base) {
  for_each_worker_count([&](const Options& sized) {
    Record record;
    Options options = record.hooked(base);
    options.workers = sized.workers;
    run(options, [&] { root(record); });
  });
}

void simulate_each(const std::function<void()>& root) {
  simulate_each([&](Record&) { root(); });
}

void simulate_each(const std::function<void(Record&)>& root) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    CAPTURE(seed);
    Record record;
    simulate(seed, {.runtime = record.hooked({})}, [&] { root(record); });
  }
}

Reason await_down(Ref ref) {
  return receive(when(field(&Down::ref, ref), [](const Down& down) { return down.reason; }));
}

Reason outcome_of(std::function<void()> body, const SpawnOptions& options) {
  return await_down(spawn_monitor(options, std::move(body)).ref);
}

void idle() { sleep_for(for_ever); }

bool mailbox_is_empty() {
  return receive([](const AnyMessage&) { return false; }, after(0s, [] { return true; }));
}

bool eventually(const std::function<bool()>& condition) {
  for (const auto limit = now() + 30s; !condition();) {
    if (now() > limit) return false;
    try {
      sleep_for(200us);
    } catch (const std::logic_error&) {
      std::this_thread::sleep_for(200us);
    }
  }
  return true;
}

namespace {

long context_switches_of_other_threads() {
  long total = 0;
  for (const auto& thread : std::filesystem::directory_iterator{"/proc/self/task"}) {
    std::string name;
    std::ifstream{thread.path() / "comm"} >> name;
    if (!name.starts_with("errand-")) continue;
    total += tools::status_field("voluntary_ctxt_switches", thread.path() / "status") +
             tools::status_field("nonvoluntary_ctxt_switches", thread.path() / "status");
  }
  return total;
}

}  // namespace

bool comes_to_rest() {
  return eventually([] {
    try {
      const long before = context_switches_of_other_threads();
      const std::clock_t cpu_before = std::clock();
      std::this_thread::sleep_for(300ms);
      return std::clock() - cpu_before < CLOCKS_PER_SEC / 100 && context_switches_of_other_threads() == before;
    } catch (const std::runtime_error&) {
      return false;  // A spare thread left while it was being read.
    }
  });
}

void spin_until(const std::atomic<bool>& flag) {
  while (!flag) {
  }
}

long growth_during(const std::function<void()>& work) {
  work();
  const long before = tools::memory_in_use();
  work();
  return tools::memory_in_use() - before;
}

CallError call_error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const CallError& error) {
    return error;
  }
  throw std::runtime_error{"the call did not fail"};
}

ProgramResult run_program(const std::string& command) {
  FILE* const pipe =
      popen(("cd '" BIN_DIR "' && ulimit -c 0 && { " EMULATOR " ./" + command + "; } 2>&1; exit $?").c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error{"cannot run " + command};
  std::string output;
  for (int character = 0; (character = std::fgetc(pipe)) != EOF;) output += static_cast<char>(character);
  const int status = pclose(pipe);
  return {WEXITSTATUS(status), output};
}

std::string read_test_file(const std::string& path) {
  const std::ifstream file{TESTS_DIR "/" + path};
  if (!file) throw std::runtime_error{"cannot read " + path};
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

}  // namespace test
