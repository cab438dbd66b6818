// A process with work of its own looks in its mailbox between steps: after(0s) runs when nothing is queued.
#include <errand/errand.hpp>
#include <iostream>

using namespace errand;
using namespace std::chrono_literals;

struct Count {
  using reply_type = long;
};
struct Stop {};

void counter() {
  for (long count = 0;;)
    receive([&](Call<Count> query) { query.reply(count); },
            [](Stop) { quit(); },
            after(0s, [&] { ++count; }));
}

int main() {
  run([] {
    const Pid pid = spawn_monitor(counter).pid;
    while (call(pid, Count{}) < 1'000'000) sleep_for(1ms);
    std::cout << "counted to a million on its own\n";
    send(pid, Stop{});
    std::cout << "stopped: " << receive<Down>().reason << '\n';
  });
}
