#pragma once

// What the workloads on errand have in common. docs/performance.md describes each.

#include <algorithm>
#include <chrono>
#include <errand/errand.hpp>
#include <initializer_list>
#include <vector>

namespace bench {

using namespace errand;
using namespace std::chrono_literals;

enum class Caller { process, thread };

struct Workload {
  const char* name;
  long (*run)(long size);  // Returns the checksum.
  Caller caller = Caller::process;
};

struct Registration {
  Registration(std::initializer_list<Workload> workloads);
};

// For a workload that starts runtimes of its own.
Options options();
// Leaves what has been done so far out of the time.
void restart_clock();

using Latencies = std::vector<std::chrono::nanoseconds>;
void report_latencies(Latencies latencies);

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
struct Stop {};
struct Next {
  using reply_type = long;
};

inline long gather(long count) {
  long sum = 0;
  while (count-- > 0) sum += receive<Done>().value;
  return sum;
}

inline void ponger() {
  for (;;) receive([](Ping ping) { send(ping.from, Pong{ping.value + 1}); });
}

long rally(const auto& partner, long rounds) {
  long value = 0;
  while (rounds-- > 0) {
    send(partner, Ping{self(), value});
    value = receive<Pong>().value;
  }
  return value;
}

inline void counter() {
  for (long value = 0;;) receive([&](Call<Next> next) { next.reply(++value); });
}

inline auto idle_server() {
  return server([] { return send(parent(), Done{1}); }, [](Ping) {});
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

inline void compute_for(std::chrono::microseconds time) {
  for (const auto end = now() + time; now() < end;) {
  }
}

inline void quit_with_error() { quit(Reason::error("boom")); }

}  // namespace bench
