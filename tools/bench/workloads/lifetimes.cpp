// Starting, watching and ending processes, and sharing out work.

#include <climits>
#include <string>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

long parallel(long jobs) {
  constexpr long crew = 64;
  for (long index = 0; index < crew; ++index) {
    const Pid worker = spawn([] {
      for (;;) {
        receive<Ping>();
        compute_for(10us);
        send(parent(), self());
      }
    });
    send(worker, Ping{});
  }
  long done = 0;
  for (; done < jobs; ++done) {
    const Pid worker = receive<Pid>();
    if (done + crew < jobs) send(worker, Ping{});
  }
  return done;
}

// A hundred callers share a pool.
template <long Size>
long pooled(long jobs) {
  const Name name{"pool"};
  const auto worker = server([] {}, [](Call<Next> job) { job.reply(1); });
  const Supervisor tree = supervise({}, {pool("pool", name, Size, worker)});
  for (int caller = 0; caller < 100; ++caller) {
    spawn([name, count = jobs / 100] {
      long sum = 0;
      for (long index = 0; index < count; ++index) sum += call(name, Next{});
      send(parent(), Done{sum});
    });
  }
  return gather(100);
}

template <long Callers>
long blocked(long jobs) {
  for (long caller = 0; caller < Callers; ++caller) {
    spawn([count = jobs / Callers] {
      long sum = 0;
      for (long index = 0; index < count; ++index) sum += blocking([] { return 1; });
      send(parent(), Done{sum});
    });
  }
  return gather(Callers);
}

template <long Children>
long scoped(long total) {
  const long children = std::min(Children, total);
  long sum = 0;
  while (sum < total) {
    Scope scope;
    for (long index = 0; index < children; ++index) scope.spawn([] { send(parent(), Done{1}); });
    scope.join();
    sum += gather(children);
  }
  return sum;
}

long monitors(long count) {
  const Pid target = spawn(ponger);
  long done = 0;
  for (; done < count; ++done) demonitor(monitor(target));
  return done;
}

// Starts watched processes that wait, and has `end` bring about their end. A unit is one's whole life.
template <long Crowd>
long live_and_die(long total, auto body, auto end) {
  std::vector<Pid> crowd(static_cast<std::size_t>(std::min(Crowd, total)));
  long ended = 0;
  while (ended < total) {
    const Pid hub = spawn(ponger);
    for (Pid& pid : crowd) pid = spawn_monitor(body, hub).pid;
    gather(std::ssize(crowd));
    end(hub, crowd);
    for (long left = std::ssize(crowd); left > 0; --left)
      ended += receive<Down>().reason == Reason::Kind::killed ? 1 : 0;
  }
  return ended;
}

void report_and_wait(Pid /*hub*/) {
  send(parent(), Done{1});
  receive<Ping>();
}

template <long Crowd>
long kills(long total) {
  return live_and_die<Crowd>(total, report_and_wait, [](Pid hub, const std::vector<Pid>& crowd) {
    kill(hub);
    for (const Pid pid : crowd) kill(pid);
  });
}

template <long Crowd>
long links(long total) {
  const auto link_and_wait = [](Pid hub) {
    link(hub);
    report_and_wait(hub);
  };
  return live_and_die<Crowd>(total, link_and_wait, [](Pid hub, const std::vector<Pid>& /*crowd*/) { kill(hub); });
}

// Starts, crashes and stops one child, over and over, among `Siblings` others.
template <int Siblings>
long dynamic(long cycles) {
  const auto crasher = [root = self()] {
    send(root, self());
    receive<Ping>();
    quit_with_error();
  };
  // Never stopped, like the processes of the other workloads.
  static const Supervisor& tree = *new Supervisor{supervise({.max_restarts = INT_MAX, .period = 1h}, {})};
  for (long index = 0; index < std::min<long>(Siblings, cycles); ++index)
    tree.start_child(child(std::to_string(index), server(0, [](Ping) {})));
  restart_clock();
  long count = 0;
  for (; count < cycles; ++count) {
    const std::string id = "visitor " + std::to_string(count);
    tree.start_child(child(id, crasher));
    send(receive<Pid>(), Ping{});
    receive<Pid>();
    tree.remove_child(id);
  }
  return count;
}

long start_stop(long runtimes) {
  long sum = 0;
  while (runtimes-- > 0) sum += run(options(), [] { return 1; });
  return sum;
}

const Registration lifetimes_suite{
    {"parallel", parallel},
    {"pool:4", pooled<4>},
    {"pool:1000", pooled<1000>},
    {"blocking:1", blocked<1>},
    {"blocking:100", blocked<100>},
    {"scope:10", scoped<10>},
    {"scope:100000", scoped<100'000>},
    {"monitor", monitors},
    {"kill:100", kills<100>},
    {"kill:100000", kills<100'000>},
    {"links:100", links<100>},
    {"links:100000", links<100'000>},
    {"dynamic:100", dynamic<100>},
    {"dynamic:100000", dynamic<100'000>},
    {"start_stop", start_stop, Caller::thread},
};

}  // namespace
}  // namespace bench
