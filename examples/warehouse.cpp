// The program of docs/tutorial.md: one service as a plain process, then supervised, and then under test.
#include <errand/errand.hpp>
#include <errand/testing.hpp>
#include <iostream>

using namespace errand;
using namespace std::chrono_literals;

struct Deliver {
  int crates;
};
struct Collect {
  int crates;
  using reply_type = int;  // The crates that are left.
};

void warehouse() {
  for (int stock = 0;;)
    receive([&](Deliver delivery) { stock += delivery.crates; },
            when([&](const Collect& order) { return order.crates <= stock; },
                 [&](Call<Collect> order) { order.reply(stock -= order->crates); }));
}

void use_a_process() {
  const Pid pid = spawn_link(warehouse);
  send(pid, Deliver{5});
  std::cout << call(pid, Collect{2}) << " left\n";  // 3 left

  send_after(pid, 10ms, Deliver{4});
  std::cout << call(pid, Collect{6}) << " left\n";  // 1 left, after 10 ms

  try {
    call(pid, Collect{100}, 20ms);
  } catch (const CallError& error) {
    std::cout << error.kind() << '\n';  // timeout
  }
}

auto warehouse_server() {
  return server(
      0,
      [](int& stock, Deliver delivery) {
        if (delivery.crates < 0) throw std::invalid_argument{"a negative delivery"};
        stock += delivery.crates;
      },
      when([](const int& stock, const Collect& order) { return order.crates <= stock; },
           [](int& stock, Call<Collect> order) { order.reply(stock -= order->crates); }));
}

void use_a_service() {
  const Name name{"warehouse"};
  const Supervisor tree = supervise({.max_restarts = 3, .period = 5s},
                                    {child("warehouse", warehouse_server()).named(name).keep_mailbox()});
  send(name, Deliver{50});
  send(name, Deliver{-1});  // It crashes, and starts again with no stock.
  send(name, Deliver{3});
  std::cout << call(name, Collect{1}) << " left\n";  // 2 left
}

bool no_crate_is_collected_twice() {
  const Pid pid = spawn_link(warehouse_server());
  auto first = request(pid, Collect{1});
  auto second = request(pid, Collect{1});
  for (int lorry = 0; lorry < 2; ++lorry) spawn([pid] { send(pid, Deliver{1}); });
  return first.get() >= 0 && second.get() == 0;
}

int main() {
  run(use_a_process);
  run(use_a_service);

  if (const std::optional<Failure> failure = explore(1000, no_crate_is_collected_twice)) {
    std::cout << *failure;
    return 1;
  }
  std::cout << "no failure in 1000 orders of events\n";
}
