#pragma once

#include <errand/errand.hpp>

struct Ask {
  using reply_type = int;
};

// Touches most of what allocates. It throws only for lack of memory.
inline void use_everything() {
  using namespace errand;
  using namespace std::chrono_literals;
  const Name name{to_string(self())};
  const Supervisor tree = supervise({}, {pool("pool", name, 2,
                                              server(
                                                  0, [](Call<Ask> ask) { ask.reply(1); }, [](int) { quit(); }))
                                             .options({.capacity = 4, .overflow = Overflow::drop_oldest})});
  const Group group;
  Scope scope;
  for (int round = 0; round < 20; ++round) {
    group.join(scope.spawn([] { receive<int>(); }));
    send_expiring(name, 1ms, round);
    send_urgent(spawn_link(server(0, [](int) { quit(); })), round);
    const Timer timer = send_every(name, 100us, round);
    send_request(name, Ask{}, 1ms);
    receive<Answer<Ask>>();
    blocking([&] { timer.cancel(); });
    group.publish(round);
  }
  try {
    call(self(), Ask{});
  } catch (const CallError&) {
  }
  scope.join();
}
