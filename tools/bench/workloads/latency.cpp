// Calls from an ordinary thread.

#include <thread>

#include "workload.hpp"

namespace bench {
namespace {

// The thread sleeps before each call, for long enough that an idle runtime does too.
long time_calls(Runtime& runtime, long count) {
  const Pid partner = runtime.spawn(counter);
  Latencies latencies;
  long value = 0;
  while (count-- > 0) {
    std::this_thread::sleep_for(500us);
    const auto start = now();
    value = call(partner, Next{});
    latencies.push_back(now() - start);
  }
  report_latencies(latencies);
  return value;
}

long wake(long count) {
  Runtime runtime{options()};
  return time_calls(runtime, count);
}

// Eight pairs rally, and compute before each stroke.
template <long Microseconds>
long beside_load(long count) {
  Runtime runtime{options()};
  const auto player = [] {
    for (;;) {
      const Pid other = receive<Pid>();
      if (Microseconds > 0) compute_for(Microseconds * 1us);
      send(other, self());
    }
  };
  for (int pair = 0; pair < 8; ++pair) send(runtime.spawn(player), runtime.spawn(player));
  return time_calls(runtime, count);
}

const Registration latency_suite{
    {"wake", wake, Caller::thread},
    {"beside_load:0", beside_load<0>, Caller::thread},
    {"beside_load:50", beside_load<50>, Caller::thread},
};

}  // namespace
}  // namespace bench
