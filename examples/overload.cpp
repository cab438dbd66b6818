// Three workers share one quota. Packets past it are dropped and close their connections, but Shutdown gets through.
#include <errand/errand.hpp>
#include <iostream>

using namespace errand;

struct Closed {
  int connection;
};

struct Packet {
  int connection;
  Pid acceptor;
  void on_drop(DropCause) const noexcept { send(acceptor, Closed{connection}); }
};

struct Shutdown {
  static constexpr bool essential = true;
};

struct Resume {};

void worker() {
  receive<Resume>();  // Stalled, as if on a slow disk.
  for (int handled = 0;;)
    receive([&](Packet) { ++handled; },
            [&](Shutdown) {
              send(parent(), handled);
              quit();
            });
}

int main() {
  run([] {
    const Quota quota{6};
    const Group workers;
    for (int count = 0; count < 3; ++count) workers.join(spawn_link({.quota = quota}, worker));

    const std::vector<Pid> members = workers.members();
    for (int connection = 0; connection < 10; ++connection) send(members[connection % 3], Packet{connection, self()});
    std::cout << "quota: " << quota.used() << " of " << quota.capacity() << " used\n";
    while (const auto closed = receive<Closed>(now())) std::cout << "closed connection " << closed->connection << '\n';

    std::cout << workers.publish(Shutdown{}).size() << " workers refused the shutdown\n";
    for (const Pid pid : members) send_urgent(pid, Resume{});
    for (int count = 0; count < 3; ++count) std::cout << "a worker stopped after " << receive<int>() << " packets\n";
  });
}
