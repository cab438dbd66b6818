// A busy shop whose parts keep crashing, for the observer to show: observer_demo [PORT [TRACE_FILE]]
#include <boost/asio/signal_set.hpp>
#include <boost/lexical_cast.hpp>
#include <cmath>
#include <errand/asio.hpp>
#include <errand/observer.hpp>
#include <errand/trace.hpp>
#include <iostream>
#include <random>

using namespace errand;
using namespace std::chrono_literals;

struct Order {
  long number;
};
struct Reserve {
  using reply_type = long;
};
struct Receipt {};

const Name checkout{"checkout"};
const Name stock{"stock"};
const Name payments{"payments"};
const Name mailer{"mailer"};
const Name audit{"audit"};

// The crowd swells and shrinks every twenty seconds.
void shopper(unsigned seed) {
  for (std::minstd_rand random{seed};;) {
    const double seconds = std::chrono::duration<double>{now().time_since_epoch()}.count();
    sleep_for(std::chrono::duration<double, std::milli>{(16 + 10 * std::sin(seconds / 3.2)) * (0.5 + static_cast<double>(random() % 100) / 100)});
    send(checkout, Order{static_cast<long>(random())});
  }
}

void check_out(const Order& order) {
  call(stock, Reserve{});
  for (const auto until = now() + 10us; now() < until;) {
  }
  if (order.number % 40'000 == 0) throw std::out_of_range{"order " + std::to_string(order.number) + " has no items"};
  send(payments, order);
}

void take_payments() {
  for (;;)
    receive([](Order order) {
      if (order.number % 50'000 == 1) throw std::runtime_error{"the gateway said <b>503 Service Unavailable</b>"};
      if (order.number % 8 == 0) send(mailer, Receipt{});
      if (order.number % 16 == 0) send(audit, order);
    });
}

// At the peaks these two fall behind.
template <class Message>
void plod() {
  for (;;) receive([](Message) { sleep_for(1ms); });
}

Supervisor open_shop() {
  const SupervisorOptions forgiving{.max_restarts = 100, .label = "shop"};
  Supervisor shop = supervise(forgiving, {
                                             child("stock", server(0L, [](long& sold, Call<Reserve> reserve) { reserve.reply(++sold); })).named(stock),
                                             supervisor("back office", forgiving, {
                                                                                      child("payments", take_payments).named(payments).backoff(20ms, 200ms),
                                                                                      child("mailer", plod<Receipt>).named(mailer).options({.capacity = 5000, .overflow = Overflow::drop_oldest}),
                                                                                      child("audit", plod<Order>).named(audit).options({.capacity = 800}),
                                                                                  }),
                                             pool("checkout", checkout, 3, server(0, check_out)).options({.capacity = 10'000}),
                                         });
  const SupervisorRef shoppers{shop.start_child(supervisor("shoppers", forgiving, {}))};
  for (unsigned number = 1; number <= 200; ++number) shoppers.spawn({.label = "shopper " + std::to_string(number)}, shopper, number);
  return shop;
}

int main(int argc, char** argv) try {
  const auto port = boost::lexical_cast<std::uint16_t>(argc > 1 ? argv[1] : "8642");
  const Observer observer{{.port = port}};
  std::optional<Trace> trace;
  if (argc > 2) trace.emplace(argv[2]);

  run({.log_level = LogLevel::off}, [&] {
    boost::asio::signal_set signals{io_executor(), SIGINT, SIGTERM};
    const Supervisor shop = open_shop();
    std::cout << "Open " << observer.url() << " and stop with Ctrl-C" << std::endl;
    signals.async_wait(use_process);
  });
} catch (const std::exception& error) {
  std::cerr << "observer_demo: " << error.what() << "\nUsage: observer_demo [PORT [TRACE_FILE]]\n";
  return 1;
}
