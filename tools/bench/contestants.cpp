#include "contestants.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <system_error>

namespace bench {
namespace {

using Command = std::vector<std::string>;

std::string beside_this_program(const char* name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

Command native(const char* program, const Trial& trial) {
  return {beside_this_program(program), trial.workload, std::to_string(trial.size), std::to_string(trial.workers)};
}

Command go(const Trial& trial) {
  return {"env", "GOMAXPROCS=" + std::to_string(trial.workers), beside_this_program("peer_go"), trial.workload,
          std::to_string(trial.size)};
}

Command erlang(const Trial& trial) {
  const std::string schedulers = std::to_string(trial.workers) + ':' + std::to_string(trial.workers);
  return {ERL_PROGRAM,
          "-noshell",
          "+P",
          "4000000",
          "+S",
          schedulers,
          "-pa",
          beside_this_program(""),
          "-run",
          "peer_erlang",
          "main",
          trial.workload,
          std::to_string(trial.size)};
}

struct Finished {
  int status = 0;
  rusage usage{};
  std::string output;
};

// Not popen, which cannot tell one child's peak memory.
Finished execute(Command command) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error{errno, std::generic_category(), "pipe"};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  Finished finished;
  std::array<char, 256> buffer{};
  for (ssize_t size = 0; (size = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    finished.output.append(buffer.data(), static_cast<std::size_t>(size));
  }
  close(ends[0]);
  if (error != 0) throw std::system_error{error, std::generic_category(), command[0]};
  wait4(child, &finished.status, 0, &finished.usage);
  return finished;
}

}  // namespace

std::optional<Measurement> Contestant::run(const Trial& trial) const {
  const Finished finished = execute(command(trial));
  if (WIFEXITED(finished.status) && WEXITSTATUS(finished.status) == 3) return std::nullopt;
  Measurement measurement;
  std::istringstream fields{finished.output};
  std::string workload;
  if (finished.status != 0 || !(fields >> workload >> measurement.milliseconds >> measurement.checksum) ||
      workload != trial.workload) {
    throw std::runtime_error{name + " failed on " + trial.workload + ": " + finished.output};
  }
  if (!(fields >> measurement.bytes)) measurement.bytes = static_cast<double>(finished.usage.ru_maxrss) * 1024;
  return measurement;
}

std::vector<Contestant> installed_contestants() {
  std::vector<Contestant> all{{"errand", [](const Trial& trial) { return native("bench_errand", trial); }}};
  const auto add_if_built = [&](const char* file, const Contestant& peer) {
    if (std::filesystem::exists(beside_this_program(file))) all.push_back(peer);
  };
  add_if_built("peer_erlang.beam", {"Erlang", erlang});
  add_if_built("peer_go", {"Go", go});
  add_if_built("peer_caf", {"CAF", [](const Trial& trial) { return native("peer_caf", trial); }});
  add_if_built("peer_sobjectizer",
               {"SObjectizer", [](const Trial& trial) { return native("peer_sobjectizer", trial); }});
  return all;
}

}  // namespace bench
