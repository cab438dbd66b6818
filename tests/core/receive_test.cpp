#include <ctime>
#include <memory>
#include <optional>
#include <tuple>
#include <variant>

#include "harness.hpp"

namespace test {
namespace {

struct Point {
  std::size_t x;
  int y;
};
struct Derived : Point {};
struct Tagged {
  char tag[8];  // NOLINT(modernize-avoid-c-arrays)
  const char* note;
};
struct Place {
  std::string name;
  Point at;
};

template <int N>
struct Numbered {
  long value;
};

std::vector<std::string> drain() {
  std::vector<std::string> left;
  while (receive([&](int number) { return left.push_back(std::to_string(number)), true; },
                 [&](const std::string& text) { return left.push_back(text), true; },
                 after(0s, [] { return false; }))) {
  }
  return left;
}

template <class... Messages>
void queue(Messages... messages) {
  (send(self(), std::move(messages)), ...);
}

int negate(int number) { return -number; }

TEST_CASE("receive takes the oldest match and leaves the rest in order") {
  run_on_each([] {
    queue(1, "a", 2, 2.5, "b", 3);
    CHECK(receive<double>() == 2.5);
    CHECK(receive(when(2, negate)) == -2);
    CHECK(receive<std::string>() == "a");
    queue(4);
    CHECK(drain() == std::vector<std::string>{"1", "b", "3", "4"});
  });
}

TEST_CASE("the oldest message decides, and then the order of the clauses") {
  run_on_each([] {
    const auto next = [] {
      return receive(
          when(2, [](int) { return 'v'; }), [](const int&) { return 'i'; }, [](int&&) { return 'x'; },
          [](const AnyMessage&) { return 'a'; });
    };
    queue(1L, 1, 2);
    CHECK(std::string{next(), next(), next()} == "aiv");
  });
}

TEST_CASE("a clause matches exactly its type") {
  run_on_each([] {
    queue(Derived{}, 1L, 1U);
    CHECK_FALSE(receive<Point>(0s));
    CHECK_FALSE(receive<int>(0s));
    CHECK(receive<Derived>(0s));
  });
}

TEST_CASE("patterns match by value, guard, position and member, and nest") {
  const auto fits = [](auto pattern, const auto& message) {
    using Message = decltype(message);
    send(self(), message);
    return receive(when(pattern, [](const Message&) { return true; }), [](const Message&) { return false; });
  };
  run_on_each([&] {
    const Place home{"home", {1, 2}};
    const std::string suffix = "de";
    const auto is_even = [](int number) { return number % 2 == 0; };
    CHECK(fits("stop", std::string{"stop"}));
    CHECK_FALSE(fits("stop", std::string{"go"}));
    CHECK(fits(is_even, 4));
    CHECK_FALSE(fits(-1, ~0U));
    CHECK(fits(anything, home));
    CHECK(fits(fields("home", fields(1, is_even)), home));
    CHECK_FALSE(fits(fields(_, fields(2, _)), home));
    CHECK(fits(field(&Place::at, field(&Point::y, 2)), home));
    CHECK_FALSE(fits(field(&Place::name, "away"), home));
    CHECK(fits(fields(1, 2), Derived{{1, 2}}));
    CHECK(fits(fields("abc", "de"), Tagged{"abc", suffix.c_str()}));
    CHECK(fits(fields(1, _), std::pair{1, 'c'}));
    CHECK_FALSE(fits(fields(_, _, [](const auto& last) { return last > 9; }), std::tuple{1, 2, 3.0}));
    CHECK(fits(fields(_, _, Kind::noproc), Down{{}, {}, Reason::noproc()}));
  });
}

TEST_CASE("AnyMessage names, opens and forwards any message") {
  run_on_each([] {
    queue(Point{1, 2}, std::make_unique<int>(3));
    receive(when([](const AnyMessage& any) { return any.get_if<Point>() == nullptr; },
                 [](AnyMessage any) {
                   CHECK(**any.get_if<std::unique_ptr<int>>() == 3);
                   send(self(), std::move(any));
                   // NOLINTNEXTLINE(bugprone-use-after-move)
                   CHECK_THROWS_WITH(any.type_name(), Contains("moved away"));
                 }));
    receive([](const AnyMessage& any) { CHECK(any.type_name() == "test::(anonymous namespace)::Point"); });
    CHECK(*receive<std::unique_ptr<int>>() == 3);
  });
}

TEST_CASE("receive_as converts results, and a void handler must not return") {
  run_on_each([] {
    using Either = std::variant<int, std::string>;
    const auto next = [] {
      return receive_as<Either>([](int number) { return number; }, [](char) { return "text"; }, [](Go) {});
    };
    queue(1, 'c', Go{});
    CHECK(next() == Either{1});
    CHECK(next() == Either{"text"});
    CHECK_THROWS_WITH(next(), Contains("must quit or throw"));
  });
}

TEST_CASE("a handler may receive, and its message has left the mailbox") {
  run_on_each([] {
    queue(1, 2);
    CHECK(receive([](int first) { return 10 * first + receive<int>(); }) == 12);
    queue(3);
    CHECK_THROWS(receive([](int) { throw std::runtime_error{"consumed"}; }));
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("a guard that throws or waits leaves the mailbox as it was") {
  run_on_each([] {
    queue("a", 1, 2, "b");
    const auto throws_at_two = [](int number) { return number == 2 ? throw std::out_of_range{"guard"} : false; };
    const auto waits = [](int) { return yield(), true; };
    for (int pass = 0; pass < 2; ++pass) {
      CHECK_THROWS_AS(receive(when(throws_at_two, negate)), std::out_of_range);
      CHECK_THROWS_WITH(receive(when(waits, negate)), "errand::yield waits, so it must not be called in a guard");
      CHECK_FALSE(receive<Go>(0s));  // The second pass finds the messages among those skipped.
    }
    CHECK(drain() == std::vector<std::string>{"a", "1", "2", "b"});
  });
}

TEST_CASE("within one receive each message meets the guards once") {
  simulate_each([] {
    queue(0);
    CHECK_FALSE(receive<Go>(0s));
    spawn([] {
      for (int number = 1; number <= 100; ++number) {
        sleep_for(20us);
        number % 10 == 0 ? send_urgent(parent(), number) : send(parent(), number);
      }
      send(parent(), Go{});
    });
    int guards_run = 0;
    receive(when([&](int) { return ++guards_run < 0; }, [](int) {}), [](Go) {});
    CHECK(guards_run == 101);
  });
}

TEST_CASE("a queued match wins over after, and a reached deadline wins over a queued match") {
  simulate_each([] {
    const Stopwatch clock;
    queue(1, 2);
    CHECK(receive(negate, after(-1s, [] { return 0; })) == -1);
    CHECK(receive(negate, deadline(now(), [] { return 0; })) == 0);
    CHECK(receive(negate, deadline(now() + 1h, [] { return 0; })) == -2);
    CHECK(clock.elapsed() == 0ms);
    CHECK(receive(after(1ms, [] { return 'a'; }), deadline(now() + 1h, [] { return 'd'; })) == 'a');
    CHECK(clock.elapsed() == 1ms);
    CHECK(receive(after(1h, [] { return 'a'; }), deadline(now() + 1ms, [] { return 'd'; })) == 'd');
    CHECK(clock.elapsed() == 2ms);
  });
}

TEST_CASE("a deadline ends a loop that always has mail") {
  run_on_each([] {
    const auto end = now() + 5ms;
    queue(Go{});
    while (receive([](Go) { return send(self(), Go{}); }, deadline(end, [] { return false; }))) {
    }
    CHECK(now() >= end);
  });
}

TEST_CASE("a flood of messages that do not match never postpones after") {
  run_on_each([] {
    // Each guard adds a message, so the mailbox is never empty.
    queue(1);
    const auto start = now();
    CHECK(receive(when([](int) { return !send(self(), 1); }, negate), after(5ms, [] { return 0; })) == 0);
    CHECK(now() - start >= 5ms);
  });
}

TEST_CASE("the timeout of one wait does not end the next") {
  simulate_each([] {
    spawn([] { send(parent(), Go{}); });
    CHECK(receive([](Go) { return true; }, after(5ms, [] { return receive<Go>(), true; })));
    const Stopwatch clock;
    CHECK_FALSE(receive<Go>(20ms));
    CHECK(clock.elapsed() == 20ms);
  });
}

TEST_CASE("timeout, send and kill race for one receiver: it resumes once, and the message is accounted for") {
  run_on_each([](Record& record) {
    const long rounds = scaled(20'000);
    std::atomic<long> received = 0;
    for (long round = 0; round < rounds; ++round) {
      std::atomic<int> resumed = 0;
      const auto [pid, ref] = spawn_monitor([&, patience = round % 30 * 1us] {
        const OnDestruction count{[&] { ++resumed; }};
        if (receive<Point>(patience)) ++received;
      });
      Scope rivals;
      rivals.spawn([target = pid] { send(target, Point{}); });
      if (round % 2 == 0) rivals.spawn([target = pid] { kill(target); });
      rivals.join();
      await_down(ref);
      REQUIRE(resumed == 1);
    }
    CHECK(received + record.dropped(DropCause::dead) == rounds);
  });
}

TEST_CASE("the order across two hundred skipped types is kept") {
  run_on_each([] {
    []<int... N>(std::integer_sequence<int, N...>) {
      for (long lap = 0; lap < 2; ++lap) (void)std::initializer_list<bool>{send(self(), Numbered<N>{lap})...};
    }(std::make_integer_sequence<int, 200>{});
    CHECK_FALSE(receive<Go>(0s));
    CHECK(receive<Numbered<199>>().value == 0);
    for (int index = 0; index < 399; ++index) {
      const int expected = index < 199 ? index : index - 199;
      REQUIRE(receive<AnyMessage>().type_name().ends_with('<' + std::to_string(expected) + '>'));
    }
  });
}

// The bounds below are far from what is measured, and far from what a scan of the mailbox would cost.

double cpu_per_step(long steps, const std::function<void()>& step) {
  const std::clock_t start = std::clock();
  for (long count = 0; count < steps; ++count) step();
  return static_cast<double>(std::clock() - start) / static_cast<double>(steps);
}

TEST_CASE("queued messages of other types cost a receive nothing") {
  run_on_each([] {
    const auto round_trip = [] {
      send(self(), 1);
      receive<int>();
    };
    const double without = cpu_per_step(100'000, round_trip);
    for (long count = 0; count < 100'000; ++count) send(self(), Point{});
    CHECK(cpu_per_step(100'000, round_trip) < 30 * without);
  });
}

TEST_CASE("draining a million messages costs about as much each as draining a thousand") {
  run_on_each([] {
    const auto cost = [](long size, long batches) {
      return cpu_per_step(batches,
                          [&] {
                            for (long count = 0; count < size; ++count) send(self(), count);
                            receive<Go>(0s);
                            for (long count = 0; count < size; ++count) receive<long>();
                          }) /
             static_cast<double>(size);
    };
    const long many = scaled(1'000'000);
    CHECK(cost(many, 1) < 30 * cost(1000, many / 1000));
  });
}

}  // namespace
}  // namespace test
