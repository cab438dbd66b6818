#include "mesh.hpp"

#include <algorithm>
#include <string>
#include <thread>

namespace stress {
namespace {

using namespace errand;

void echo() {
  for (;;) receive([](Call<Echo> request) { request.reply(request->value); });
}

// An ordinary thread keeps waking the runtime from outside.
void pester(const std::stop_token& stop, Mesh& mesh) {
  Dice dice{mesh.round.seed, mesh.agents.size()};
  for (long value = 0; !stop.stop_requested(); ++value) {
    check(call(mesh.echo, Echo{value}, for_ever) == value, "a call from a thread got another call's reply");
    if (dice.one_in(8)) kill(mesh.agents[dice.below(mesh.agents.size())].pid);
    std::this_thread::sleep_for(dice.short_time());
  }
}

void populate(Mesh& mesh, std::size_t at_once) {
  std::size_t running = 0;
  for (std::size_t index = mesh.enrol(); index < mesh.agents.size(); index = mesh.enrol()) {
    if (running++ >= at_once) receive<Down>();
    try {
      spawn_monitor(run_agent, std::ref(mesh), index, Counted{mesh.live_objects});
    } catch (const SpawnError&) {
      send(self(), Down{});
    }
  }
  for (running = std::min(running, at_once); running > 0; --running) receive<Down>();
}

// Once every agent is gone, all of max_processes must be free again, but for the root and the echo server.
void check_no_process_is_lost(Mesh& mesh, std::size_t max_processes) {
  while (mesh.live_objects != 0) sleep_for(std::chrono::microseconds{200});
  std::size_t spawned = 0;
  while (spawned + 2 < max_processes) {
    try {
      spawn([] { receive<Down>(); });
      ++spawned;
    } catch (const SpawnError&) {
      yield();  // An agent may be between its last destructor and its end. A lost one makes the round hang.
    }
  }
  try {
    spawn([] {});
    fail("more processes than max_processes");
  } catch (const SpawnError&) {
  }
}

void check_books(const Mesh& mesh) {
  check(mesh.live_objects == 0, "a message or a process was never destroyed");
  check(mesh.notes_sent.total() == mesh.notes_received.total() + mesh.notes_dropped.total(),
        "the notes sent are not those received plus those dropped");
  for (const AgentRecord& agent : mesh.agents) {
    check(agent.stack == nullptr || !is_resident(agent.stack), "a stack outlived its runtime");
  }
}

}  // namespace

long run_mesh(const Round& round) {
  Dice dice{round.seed, ~std::uint64_t{0}};
  Mesh mesh{round, 50 + dice.below(400)};
  const std::size_t at_once = 2 + dice.below(40);
  const std::size_t max_processes = at_once + 3 + dice.below(60);
  const bool stop_abruptly = dice.one_in(3);
  {
    Runtime runtime{{
        .workers = round.workers,
        .max_processes = max_processes,
        .log = [](LogLevel,
                  const std::string& line) { check(line.find("std::logic_error") == std::string::npos, line.c_str()); },
        .on_dead_letter =
            [&](Pid, DropCause, const std::string& type) {
              if (type.starts_with("stress::Note")) mesh.notes_dropped.add();
            },
        .blocking_threads = 2,
    }};
    mesh.echo = runtime.spawn(echo);
    runtime.run([&] {
      {
        const std::jthread outsider{pester, std::ref(mesh)};
        populate(mesh, at_once);
      }
      if (!stop_abruptly) check_no_process_is_lost(mesh, max_processes);
    });
  }
  check_books(mesh);
  return mesh.operations.total();
}

}  // namespace stress
