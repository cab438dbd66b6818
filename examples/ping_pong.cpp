// Two processes take turns. Each is an ordinary function that waits in receive().
#include <errand/errand.hpp>
#include <iostream>

using namespace errand;

struct Ping {
  Pid from;
  int round;
};

void ponger() {
  for (;;) receive([](Ping ping) { send(ping.from, "pong " + std::to_string(ping.round)); });
}

int main() {
  run([] {
    const Pid partner = spawn(ponger);
    for (int round = 1; round <= 3; ++round) {
      std::cout << "ping " << round << '\n';
      send(partner, Ping{self(), round});
      std::cout << receive<std::string>() << '\n';
    }
  });
}
