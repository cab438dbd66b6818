// The answer and the timeout both queue up behind a backlog. Cancelling is final, so the timeout is never seen, and
// can never be taken for the next round's.
#include <errand/errand.hpp>
#include <iostream>

using namespace errand;
using namespace std::chrono_literals;

struct Poll {};
struct Chore {};
struct Alive {};
struct TimedOut {};

void neighbour() {
  for (;;) {
    receive<Poll>();
    for (int count = 0; count < 3; ++count) send(parent(), Chore{});
    send(parent(), Alive{});
  }
}

void do_chore(Chore) { sleep_for(40ms); }

const char* poll_with_timer(Pid neighbour) {
  const Timer timeout = send_after(self(), 100ms, TimedOut{});
  send(neighbour, Poll{});
  for (const char* outcome = nullptr;;) {
    receive(
        do_chore,
        [&](Alive) { outcome = timeout.cancel() ? "alive, and the queued timeout is cancelled" : "alive"; },
        [&](TimedOut) { outcome = "timed out"; });
    if (outcome != nullptr) return outcome;
  }
}

// There is nothing to cancel: the timeout belongs to the receive, and a queued match wins over it.
const char* poll_with_after(Pid neighbour) {
  const auto limit = now() + 100ms;
  send(neighbour, Poll{});
  for (const char* outcome = nullptr;;) {
    receive(
        do_chore,
        [&](Alive) { outcome = "alive"; },
        after(limit, [&] { outcome = "timed out"; }));
    if (outcome != nullptr) return outcome;
  }
}

int main() {
  run([] {
    const Pid pid = spawn_link(neighbour);
    for (int round = 0; round < 3; ++round) std::cout << "with a timer: " << poll_with_timer(pid) << '\n';
    for (int round = 0; round < 3; ++round) std::cout << "with after: " << poll_with_after(pid) << '\n';
    std::cout << "stale timeouts: " << (receive<TimedOut>(0s) ? "some" : "none") << '\n';
  });
}
