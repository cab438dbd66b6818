// Timers, bounded mailboxes and overload.

#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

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

// Its latencies are how late each timeout came.
long lateness(long count) {
  Latencies delays;
  for (long index = 0; index < count; ++index) {
    const auto due = now() + 200us + index % 50 * 37us;
    receive<Done>(due);
    delays.push_back(now() - due);
  }
  report_latencies(delays);
  return std::ranges::count_if(delays, [](auto delay) { return delay >= 0ns; });
}

long sleepers(long sleeps) {
  const long count = std::min(sleeps / 10, 10'000L);
  for (long index = 0; index < count; ++index) {
    spawn([index, each = sleeps / count] {
      for (long round = 0; round < each; ++round) sleep_for(1ms + (index + round) % 3 * 1ms);
      send(parent(), Done{each});
    });
  }
  return gather(count);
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

long backpressure(long messages) {
  const Pid consumer = spawn({.capacity = 100}, [messages] { send(parent(), Done{gather(messages)}); });
  for (long index = 0; index < messages; ++index) send_wait(consumer, Done{1}, 1h);
  return gather(1);
}

// Each of 64 processes sends to one that has ended.
long dead_letters(long messages) {
  const Pid gone = spawn_monitor([] {}).pid;
  receive<Down>();
  for (int sender = 0; sender < 64; ++sender) {
    spawn([gone, count = messages / 64] {
      long dropped = 0;
      for (long index = 0; index < count; ++index) dropped += send(gone, Ping{}) ? 0 : 1;
      send(parent(), Done{dropped});
    });
  }
  return gather(64);
}

// A bounded server needs 10 µs for a job, and is offered `Percent` of the jobs that it could do.
template <long Percent>
long load(long jobs) {
  const Pid worker = spawn({.capacity = 1000}, server(0L, [jobs](long& done, Ping) {
                             compute_for(10us);
                             if (++done == jobs) send(parent(), Done{done});
                           }));
  const auto start = now();
  for (long offered = 0;;) {
    for (const long due = (now() - start) * Percent / 1ms; offered < due; ++offered) send(worker, Ping{});
    if (const auto done = receive<Done>(500us)) return done->value;
  }
}

const Registration load_suite{
    {"pending_timers", pending_timers},
    {"arm_cancel", arm_cancel},
    {"lateness", lateness},
    {"sleepers", sleepers},
    {"unbounded", stream<SpawnOptions::unbounded>},
    {"drop_newest", stream<1000>},
    {"drop_oldest", stream<1000, Overflow::drop_oldest>},
    {"send_wait", backpressure},
    {"dead_letters", dead_letters},
    {"full_load", load<100>},
    {"overload", load<1000>},
};

}  // namespace
}  // namespace bench
