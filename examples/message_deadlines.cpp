// A collector serves the most urgent request first, and refuses each at the moment that its deadline is reached. Its
// only clock is its receive timeout. Usage: message_deadlines [unit in milliseconds]
#include <errand/errand.hpp>
#include <iostream>
#include <map>
#include <thread>

using namespace errand;
using Clock = std::chrono::steady_clock;

struct Request {
  int units;
  Clock::time_point deadline;
};
struct Free {};

void performer(Clock::duration unit) {
  for (;;) {
    receive<Request>();
    std::this_thread::sleep_for(4 * unit);  // It blocks its thread, which holds up nobody else.
    send(parent(), Free{});
  }
}

void collector(Clock::duration unit, int expected) {
  const Pid worker = spawn_link(performer, unit);
  std::multimap<Clock::time_point, Request> waiting;
  const auto take_most_urgent = [&] { return --expected, waiting.extract(waiting.begin()).mapped(); };
  for (bool busy = false; expected > 0 || busy;) {
    receive([&](Request request) { waiting.emplace(request.deadline, request); },
            [&](Free) { busy = false; },
            deadline(waiting.empty() ? Clock::time_point::max() : waiting.begin()->first,
                     [&] { std::cout << "refused " << take_most_urgent().units << '\n'; }));
    if (busy || waiting.empty() || now() >= waiting.begin()->first) continue;
    std::cout << "served " << waiting.begin()->second.units << '\n';
    busy = send(worker, take_most_urgent());
  }
}

int main(int argc, char** argv) {
  const std::chrono::milliseconds unit{argc > 1 ? std::strtol(argv[1], nullptr, 10) : 100};
  if (unit.count() <= 0) return std::cerr << "The unit must be a positive number of milliseconds.\n", 2;
  run([unit] {
    const Pid pid = spawn_monitor(collector, unit, 7).pid;
    const auto start = now();
    for (const int units : {1, 4, 5, 3, 9, 15, 12}) send(pid, Request{units, start + units * unit});
    receive<Down>();
  });
}
