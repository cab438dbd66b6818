// Each state is a function. A message that the current state does not name waits for one that does.
#include <errand/errand.hpp>
#include <iostream>

using namespace errand;
using namespace std::chrono_literals;

struct Connected {};
struct Lost {};
struct Publish {
  std::string text;
  using reply_type = void;
};

void offline() {
  std::cout << "offline\n";
  receive<Connected>();  // Each Publish stays in the mailbox, in order.
}

void online() {
  std::cout << "online\n";
  for (bool connected = true; connected;)
    receive(
        [](Call<Publish> publish) {
          std::cout << publish->text << '\n';
          publish.reply();
        },
        [&](Lost) { connected = false; },
        after(30s, [&] { connected = false; }));
}

void publisher() {
  for (;;) {
    offline();
    online();
  }
}

int main() {
  run([] {
    const Pid pid = spawn_link(publisher);
    auto first = request(pid, Publish{"first"});
    send(pid, Connected{});
    send(pid, Lost{});
    auto second = request(pid, Publish{"second"});
    send(pid, Connected{});
    first.get();
    second.get();
  });
}
