// The workloads of docs/performance.md on errand: bench_errand WORKLOAD SIZE WORKERS

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <errand/inspect.hpp>
#include <errand/testing.hpp>
#include <errand/trace.hpp>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/process_status.hpp"

namespace {

using namespace errand;
using namespace std::chrono_literals;

struct Ping {
  Pid from;
  long value;
};
struct Pong {
  long value;
};
struct Done {
  long value;
};

// A workload that has something to set up first moves this.
std::chrono::steady_clock::time_point started;

long gather(long count) {
  long sum = 0;
  while (count-- > 0) sum += receive<Done>().value;
  return sum;
}

long next_random(long seed) { return seed * 48271 % 2147483647; }

long pingpong(long rounds) {
  const Pid ponger = spawn([] {
    for (;;) receive([](Ping ping) { send(ping.from, Pong{ping.value + 1}); });
  });
  long value = 0;
  while (rounds-- > 0) {
    send(ponger, Ping{self(), value});
    value = receive<Pong>().value;
  }
  return value;
}

long backlog(long rounds) {
  struct Noise {
    long value;
  };
  for (long index = 0; index < rounds; ++index) send(self(), Noise{index});
  return pingpong(rounds);
}

struct Next {
  using reply_type = long;
};

long calls(long count) {
  const Pid counter = spawn([] {
    for (long value = 0;;) receive([&](Call<Next> next) { next.reply(++value); });
  });
  long value = 0;
  while (count-- > 0) value = call(counter, Next{}, 5s);
  return value;
}

long ring(long hops) {
  struct Token {
    long left;
    long hops;
  };
  const auto pass_on = [root = self()](Pid next) {
    for (;;) {
      const auto token = receive<Token>();
      token.left == 0 ? send(root, Done{token.hops}) : send(next, Token{token.left - 1, token.hops + 1});
    }
  };
  const Pid first = spawn([=] { pass_on(receive<Pid>()); });
  Pid last = first;
  for (int index = 1; index < 1000; ++index) last = spawn(pass_on, last);
  send(first, last);
  send(first, Token{hops, 0});
  return gather(1);
}

long fanin(long messages) {
  for (int sender = 0; sender < 100; ++sender) {
    spawn([sink = self(), count = messages / 100] {
      for (long index = 0; index < count; ++index) send(sink, Done{1});
    });
  }
  return gather(messages);
}

void chatter(long seed, long pings) {
  const auto everyone = receive<std::vector<Pid>>();
  const auto ping_one = [&] {
    seed = next_random(seed + 1);
    send(everyone[static_cast<std::size_t>(seed) % 120], Ping{self(), 0});
  };
  ping_one();
  for (long pongs = 0;;) {
    receive([](Ping ping) { send(ping.from, Pong{}); },
            [&](Pong) { ++pongs == pings ? void(send(parent(), Done{pongs})) : ping_one(); });
  }
}

long big(long pings) {
  std::vector<Pid> everyone;
  for (long seed = 0; seed < 120; ++seed) everyone.push_back(spawn(chatter, seed, pings / 120));
  for (const Pid pid : everyone) send(pid, everyone);
  return gather(120);
}

void branch(long number, long size) {
  if (size > 1) {
    for (long index = 0; index < 10; ++index) spawn(branch, number + index * size / 10, size / 10);
    number = gather(10);
  }
  send(parent(), Done{number});
}

long skynet(long leaves) {
  spawn(branch, 0L, leaves);
  return gather(1);
}

struct Transfer {
  Pid to;
};
struct Credit {
  using reply_type = void;
};

void account() {
  for (;;) {
    receive(
        [](Transfer transfer) {
          call(transfer.to, Credit{}, std::chrono::hours::max());
          send(parent(), Done{1});
        },
        [](Call<Credit> credit) { credit.reply(); });
  }
}

long bank(long transfers) {
  std::vector<Pid> accounts(1000);
  for (Pid& pid : accounts) pid = spawn(account);
  for (long index = 0, seed = 1; index < transfers; ++index) {
    const long draw = next_random(seed);
    seed = next_random(draw);
    const long from = draw % 999;
    const long to = from + 1 + seed % (999 - from);
    send(accounts[static_cast<std::size_t>(from)], Transfer{accounts[static_cast<std::size_t>(to)]});
  }
  return gather(transfers);
}

long timers(long count) {
  for (long index = 0; index < count; ++index) send_after(self(), index % 100 * 1ms, Done{1});
  return gather(count);
}

long pending_timers(long count) {
  long armed = 0;
  for (; armed < count; ++armed) send_after(self(), 1h, Done{1});
  return armed;
}

long arm_cancel(long count) {
  long cancelled = 0;
  while (count-- > 0) cancelled += send_after(self(), 1h, Done{1}).cancel() ? 1 : 0;
  return cancelled;
}

// Its figure is not the mean time, but how late the 99th percentile of timeouts is.
long lateness(long count) {
  std::vector<std::chrono::nanoseconds> delays;
  for (long index = 0; index < count; ++index) {
    const auto due = now() + 200us + index % 50 * 37us;
    receive<Done>(due);
    delays.push_back(now() - due);
  }
  std::ranges::sort(delays);
  started = now() - count * delays[delays.size() * 99 / 100];
  return std::ranges::count_if(delays, [](auto delay) { return delay >= 0ns; });
}

// A producer keeps a consumer supplied with batches that just fit its mailbox.
template <std::size_t Capacity, Overflow Policy = Overflow::drop_newest>
long stream(long messages) {
  const Pid consumer = spawn({.capacity = Capacity, .overflow = Policy}, [] {
    for (;;) send(parent(), Done{gather(1000)});
  });
  long sum = 0;
  for (long batch = 0; batch < messages / 1000; ++batch) {
    for (int index = 0; index < 1000; ++index) send(consumer, Done{1});
    sum += gather(1);
  }
  return sum;
}

void compute_for(std::chrono::microseconds time) {
  for (const auto end = now() + time; now() < end;) {
  }
}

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

// A bounded server needs 10 µs for a job, and is offered `Percent` of the jobs that it could do.
template <long Percent>
long load(long jobs) {
  const Pid worker = spawn({.capacity = 1000}, server(0L, [jobs](long& done, Ping) {
                             compute_for(10us);
                             if (++done == jobs) send(parent(), Done{done});
                           }));
  for (long offered = 0;;) {
    for (const long due = (now() - started) * Percent / 1ms; offered < due; ++offered) send(worker, Ping{});
    if (const auto done = receive<Done>(500us)) return done->value;
  }
}

// Starts `count` processes that each report once, a thousand at a time.
long populate(long count, auto body) {
  long sum = 0;
  for (long batch = 0; batch < count / 1000; ++batch) {
    for (int index = 0; index < 1000; ++index) spawn(body);
    sum += gather(1000);
  }
  return sum;
}

long idle(long servers) {
  return populate(servers, server([] { return send(parent(), Done{1}); }, [](Ping) {}));
}

long parked(long processes) {
  return populate(processes, [] {
    send(parent(), Done{1});
    receive<Ping>();
  });
}

template <void (*Crash)()>
long restart(long restarts) {
  const auto crasher = [root = self()] {
    send(root, self());
    receive<Ping>();
    Crash();
  };
  long count = 0;
  while (count < restarts) {
    const Supervisor tree = supervise({.max_restarts = 1000, .period = 1s}, {child("crasher", crasher)});
    for (int crash = 0; crash < 100; ++crash, ++count) send(receive<Pid>(), Ping{});
    receive<Pid>();
  }
  return count;
}

void quit_with_error() { quit(Reason::error("boom")); }
void throw_exception() { throw std::runtime_error{"boom"}; }

// Starts, crashes and stops one child, over and over, among `Siblings` others.
template <int Siblings>
long dynamic(long cycles) {
  const auto crasher = [root = self()] {
    send(root, self());
    receive<Ping>();
    quit_with_error();
  };
  // Never stopped, like the processes of the other workloads.
  const Supervisor& tree = *new Supervisor{supervise({.max_restarts = INT_MAX, .period = 1h}, {})};
  for (int index = 0; index < Siblings; ++index) tree.start_child(child(std::to_string(index), server(0, [](Ping) {})));
  started = now();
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

// The program ends before the file is written.
long traced(long rounds) {
  static const Trace trace{"/dev/null"};
  return pingpong(rounds);
}

template <long (*Count)()>
long look_at_idle(long servers) {
  idle(servers);
  started = now();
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

[[noreturn]] void measure(const char* name, long (*workload)(long), long size) {
  started = now();
  const long checksum = workload(size);
  const std::chrono::duration<double, std::milli> took = now() - started;
  std::printf("%s %.3f %ld %ld\n", name, took.count(), checksum, tools::memory_in_use());
  std::fflush(stdout);
  std::_Exit(0);  // Like the peers, it does not wait for what is left to be torn down.
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, long (*)(long)> workloads{
      {"pingpong", pingpong},
      {"call", calls},
      {"ring", ring},
      {"fanin", fanin},
      {"big", big},
      {"skynet", skynet},
      {"bank", bank},
      {"backlog", backlog},
      {"parallel", parallel},
      {"parked", parked},
      {"timers", timers},
      {"pending_timers", pending_timers},
      {"arm_cancel", arm_cancel},
      {"lateness_p99", lateness},
      {"unbounded", stream<SpawnOptions::unbounded>},
      {"drop_newest", stream<1000>},
      {"drop_oldest", stream<1000, Overflow::drop_oldest>},
      {"full_load", load<100>},
      {"overload", load<1000>},
      {"idle", idle},
      {"restart", restart<quit_with_error>},
      {"restart_throw", restart<throw_exception>},
      {"traced", traced},
      {"stats", look_at_idle<count_by_stats>},
      {"processes", look_at_idle<count_by_processes>},
      {"dynamic_100", dynamic<100>},
      {"dynamic_100k", dynamic<100'000>},
  };
  const std::map<std::string, long (*)(long)> simulations{{"explore", explored}, {"virtual_ticks", virtual_ticks}};
  if (argc != 4) return 3;
  const long size = std::stol(argv[2]);
  if (simulations.contains(argv[1])) measure(argv[1], simulations.at(argv[1]), size);
  if (!workloads.contains(argv[1])) return 3;
  run({.workers = static_cast<unsigned>(std::stoul(argv[3])), .log_level = LogLevel::off},
      [&] { measure(argv[1], workloads.at(argv[1]), size); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
