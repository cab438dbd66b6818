#include "contestants.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "echo_load.hpp"

namespace bench {
namespace {

using Command = std::vector<std::string>;

std::string beside_this_program(const char* name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

Command native(const char* program, const Trial& trial) {
  return {beside_this_program(program), trial.workload, std::to_string(trial.size), std::to_string(trial.workers)};
}

Command errand(const Trial& trial) {
  return native(trial.connections > 0 ? "bench_errand_echo" : "bench_errand", trial);
}

Command floor(const Trial& trial) { return native(trial.connections > 0 ? "floor_echo" : "floor_hop", trial); }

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

// Not popen, which cannot tell one child's peak memory. A child that is still running at the end is killed.
class Child {
 public:
  explicit Child(Command command) {
    std::vector<char*> arguments;
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error{errno, std::generic_category(), "pipe"};
    output_ = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int error = posix_spawnp(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) throw std::system_error{error, std::generic_category(), command[0]};
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ != 0 && kill(pid_, SIGKILL) == 0) wait();
    close(output_);
  }

  std::string read_line() const {
    std::string line;
    for (char character = 0; read(output_, &character, 1) == 1 && character != '\n';) line += character;
    return line;
  }

  struct End {
    int status = 0;
    rusage usage{};
  };
  End wait() noexcept {
    End end;
    wait4(std::exchange(pid_, 0), &end.status, 0, &end.usage);
    return end;
  }

 private:
  pid_t pid_ = 0;
  int output_ = -1;
};

}  // namespace

std::optional<Measurement> Contestant::run(const Trial& trial) const {
  Child child{command(trial)};
  const std::string line = child.read_line();
  std::istringstream fields{line};
  if (std::uint16_t port = 0; trial.connections > 0 && fields >> port) return load_echo_server(port, trial);

  Measurement measurement;
  for (std::string next; !(next = child.read_line()).empty();) measurement.latencies.push_back(std::stod(next));
  const Child::End end = child.wait();
  if (WIFEXITED(end.status) && WEXITSTATUS(end.status) == 3) return std::nullopt;
  std::string workload;
  if (end.status != 0 || !(fields >> workload >> measurement.milliseconds >> measurement.checksum) ||
      workload != trial.workload) {
    throw std::runtime_error{name + " failed on " + trial.workload + ": " + line};
  }
  if (!(fields >> measurement.bytes)) measurement.bytes = static_cast<double>(end.usage.ru_maxrss) * 1024;
  return measurement;
}

std::vector<Contestant> installed_contestants() {
  std::vector<Contestant> all{{"errand", errand}};
  const auto add_if_built = [&](const char* file, const Contestant& peer) {
    if (std::filesystem::exists(beside_this_program(file))) all.push_back(peer);
  };
  add_if_built("peer_erlang.beam", {"Erlang", erlang});
  add_if_built("peer_go", {"Go", go});
  add_if_built("peer_caf", {"CAF", [](const Trial& trial) { return native("peer_caf", trial); }});
  add_if_built("peer_sobjectizer",
               {"SObjectizer", [](const Trial& trial) { return native("peer_sobjectizer", trial); }});
  add_if_built("floor_hop", {"floor", floor, true});
  return all;
}

}  // namespace bench
