// Tracing, snapshots, simulation and compiling.

#include <cstdlib>
#include <errand/inspect.hpp>
#include <errand/testing.hpp>
#include <errand/trace.hpp>

#include "workload.hpp"

namespace bench {
namespace {

// The program ends before the file is written.
long traced(long rounds) {
  static const Trace trace{"/dev/null"};
  return rally(spawn(ponger), rounds);
}

template <long (*Count)()>
long look_at_idle(long servers) {
  populate(servers, idle_server());
  restart_clock();
  return Count() - 1;
}

long count_by_stats() { return static_cast<long>(stats().processes); }

long count_by_processes() { return std::ssize(processes()); }

// A root and two processes pass a number round, once for each seed.
long explored(long runs) {
  long passed = 0;
  const auto add_one = [](Pid to) { send(to, receive<long>() + 1); };
  const auto failure = explore(runs, [&] {
    send(spawn(add_one, spawn(add_one, self())), 0L);
    passed += receive<long>() == 2 ? 1 : 0;
  });
  return failure ? 0 : passed;
}

long virtual_ticks(long ticks) {
  return simulate(1, [ticks] {
    send_every(self(), 1s, Done{1});
    return gather(ticks);
  });
}

long compile(long times) {
  long compiled = 0;
  while (times-- > 0) compiled += std::system(COMPILE_PING_PONG) == 0 ? 1 : 0;
  return compiled;
}

const Registration tooling_suite{
    {"traced", traced},
    {"stats", look_at_idle<count_by_stats>},
    {"processes", look_at_idle<count_by_processes>},
    {"explore", explored, Caller::thread},
    {"virtual_ticks", virtual_ticks, Caller::thread},
    {"compile", compile, Caller::thread},
};

}  // namespace
}  // namespace bench
