#include <memory>

#include "common/process_status.hpp"
#include "harness.hpp"

namespace test {
namespace {

struct Vital {
  static constexpr bool essential = true;
};

struct Echo {
  int value;
  using reply_type = int;
};

constexpr std::array policies{Overflow::drop_newest, Overflow::drop_oldest, Overflow::exit};

// Stalls until it gets an urgent Go, then reports the numbers that it finds and ends.
void stalled_collector() {
  receive<Go>();
  std::vector<int> numbers;
  while (const auto number = receive<int>(0s)) numbers.push_back(*number);
  send(parent(), numbers);
}

std::vector<int> collect(const auto& collector) {
  send_urgent(collector, Go{});
  return receive<std::vector<int>>();
}

TEST_CASE("each overflow policy does what it says") {
  run_on_each([](Record& record) {
    const auto offer_five = [](Pid pid) {
      std::string results;
      for (int number = 1; number <= 5; ++number) results += send(pid, number) ? 'y' : 'n';
      return results;
    };
    const Pid newest = spawn({.capacity = 3}, stalled_collector);
    CHECK(offer_five(newest) == "yyynn");
    CHECK(collect(newest) == std::vector{1, 2, 3});
    const Pid oldest = spawn({.capacity = 3, .overflow = Overflow::drop_oldest}, stalled_collector);
    CHECK(offer_five(oldest) == "yyyyy");
    CHECK(collect(oldest) == std::vector{3, 4, 5});
    CHECK(record.dropped(DropCause::full) == 4);

    const auto [pid, ref] = spawn_monitor({.capacity = 3, .overflow = Overflow::exit}, [] {
      trap_exits(true);
      idle();
    });
    CHECK(offer_five(pid) == "yyynn");
    CHECK_THAT(await_down(ref).what(), Contains("mailbox is full"));
  });
}

TEST_CASE("a zero capacity is refused by name") {
  CHECK_THROWS_WITH(Quota{0}, Contains("capacity"));
  run_on_each([] {
    CHECK_THROWS_WITH(spawn({.capacity = 0}, idle), Contains("SpawnOptions::capacity must not be zero"));
    CHECK_THROWS_WITH(supervise({}, {child("a", idle).options({.capacity = 0})}),
                      Contains("\"a\": SpawnOptions::capacity"));
  });
}

TEST_CASE("skipped messages count, can be evicted, and a receive that waits behind them says so") {
  simulate_each([](Record& record) {
    const Pid clogged = spawn({.label = "clogged", .capacity = 2}, stalled_collector);
    sleep_for(1ms);
    for (int number = 1; number <= 3; ++number) send(clogged, number);
    sleep_for(1ms);
    CHECK(record.lines_with("\"clogged\" waits in receive, but its mailbox is full") > 0);
    CHECK_FALSE(send(clogged, Go{}));

    const Pid evicting = spawn({.capacity = 2, .overflow = Overflow::drop_oldest}, [] {
      send(self(), 1);
      send(self(), 2);
      receive<Go>(0s);
      send(parent(), Ready{});
      stalled_collector();
    });
    receive<Ready>();
    CHECK(send(evicting, Go{}));
    CHECK(receive<std::vector<int>>() == std::vector{2});
  });
}

TEST_CASE("a quota bounds all the mailboxes that share it, and an ending process gives its share back") {
  run_on_each([] {
    const Quota quota{4};
    const auto [first, ref] = spawn_monitor({.quota = quota}, idle);
    const Pid second = spawn({.capacity = 3, .quota = quota}, stalled_collector);
    const Group group;
    group.join(first);
    group.join(second);
    CHECK(group.publish(1).empty());
    CHECK(send(first, 2));
    CHECK(group.publish(3).size() == 1);
    CHECK(quota.used() == 4);
    kill(first);
    await_down(ref);
    while (send(second, 4)) {
    }
    CHECK(quota.used() == 3);
    CHECK(collect(second).size() == 3);
    CHECK(quota.used() == 0);
  });
}

TEST_CASE("eight producers and a stalled consumer: memory is flat, senders are told, and the counts are exact") {
  for_each_worker_count([](Options options) {
    std::atomic<long> dropped = 0;
    std::atomic<long> lines = 0;
    options.on_dead_letter = [&](Pid, DropCause cause, const std::string&) {
      dropped += cause == DropCause::full ? 1 : 0;
    };
    options.log = [&](LogLevel, const std::string&) { ++lines; };
    run(options, [&] {
      const long each = scaled(100'000);
      for (const Overflow policy : {Overflow::drop_newest, Overflow::drop_oldest}) {
        dropped = 0;
        std::atomic<long> refused = 0;
        const Pid consumer = spawn({.capacity = 1000, .overflow = policy}, stalled_collector);
        const long growth = growth_during([&] {
          Scope producers;
          for (int producer = 0; producer < 8; ++producer) {
            producers.spawn([&] {
              for (long count = 0; count < each; ++count) refused += send(consumer, 1) ? 0 : 1;
            });
          }
          producers.join();
        });
        if (!instrumented) CHECK(growth < 4'000'000);
        CHECK(dropped == 16 * each - 1000);
        CHECK(refused == (policy == Overflow::drop_newest ? dropped.load() : 0));
        CHECK(collect(consumer).size() == 1000);
      }
    });
    CHECK(lines > 0);
    CHECK(lines < 30);
  });
}

TEST_CASE("on_drop runs exactly once, with the cause, and not for a cancel") {
  struct Telling {
    void on_drop(DropCause cause) const noexcept { send(to, cause); }
    Pid to;
  };
  struct TellingRequest : Telling {
    using reply_type = void;
  };
  simulate_each([] {
    const Telling message{self()};
    const auto [pid, ref] = spawn_monitor({.capacity = 1}, idle);
    send_after(pid, 1h, message).cancel();
    send(pid, message);
    send(pid, message);
    CHECK(receive<DropCause>() == DropCause::full);
    CHECK(call_error_of([&] { call(pid, TellingRequest{message}, for_ever); }).kind() == CallError::overloaded);
    CHECK(receive<DropCause>() == DropCause::full);
    const Stopwatch clock;
    send_after(pid, 1ms, message);
    CHECK(receive<DropCause>() == DropCause::full);
    CHECK(clock.elapsed() == 1ms);
    send_expiring(pid, 0s, message);
    CHECK(receive<DropCause>() == DropCause::expired);
    send(spawn(server(0, [](Go) {})), message);
    CHECK(receive<DropCause>() == DropCause::unhandled);
    kill(pid);
    await_down(ref);
    CHECK(receive<DropCause>() == DropCause::dead);
    CHECK(mailbox_is_empty());
  });
}

struct Bounce {
  static inline int depth = 0;
  static inline int deepest = 0;
  static inline long drops = 0;

  void on_drop(DropCause) const noexcept {
    deepest = std::max(deepest, ++depth);
    if (++drops < 100'000) send(next, Bounce{here, next});
    --depth;
  }

  Pid next;
  Pid here;
};

TEST_CASE("two full mailboxes whose on_drop hooks notify each other do not recurse") {
  run_on_each([] {
    const Pid left = spawn({.capacity = 1}, idle);
    const Pid right = spawn({.capacity = 1}, idle);
    send(left, 0);
    send(right, 0);
    Bounce::drops = 0;
    send(left, Bounce{right, left});
    CHECK(Bounce::drops == 100'000);
    CHECK(Bounce::deepest == 1);
  });
}

TEST_CASE("with a full mailbox, under each policy, signals, replies, timeouts and shutdown all still work") {
  simulate_each([] {
    const Pid echo = spawn(server(0, [](Call<Echo> request) { request.reply(request->value); }));
    for (const Overflow policy : policies) {
      const auto body = [echo, root = self()] {
        trap_exits(true);
        send(self(), 1);
        send(self(), Vital{});
        send_urgent(self(), 2.5);
        link(spawn_monitor([] { receive<Go>(1ms); }).pid);
        send_request(echo, Echo{3});
        receive<Exit>();
        receive<Down>();
        send(root, receive<Answer<Echo>>().get() + call(echo, Echo{4}) + receive<int>() + receive<double>());
        send(self(), 1);
        if (receive<Vital>(0s) && !receive<Go>(1ms)) ready();
        send(root, receive<Exit>().reason);
      };
      const Stopwatch clock;
      std::ignore =
          supervise({}, {child("full", body).options({.capacity = 1, .overflow = policy}).await_ready(for_ever)});
      CHECK(clock.elapsed() == 2ms);
      CHECK(receive<double>() == 10.5);
      CHECK(receive<Reason>() == Kind::shutdown);
    }
  });
}

TEST_CASE("an urgent stop overtakes a thousand queued jobs") {
  run_on_each([] {
    const auto job = [](int) {
      send(parent(), Ready{});
      receive<Go>();
    };
    const auto [pid, ref] = spawn_monitor({.capacity = 1000}, server(0, job, [](Vital) { quit(); }));
    for (int count = 0; count < 1000; ++count) send(pid, count);
    receive<Ready>();
    send_urgent(pid, Vital{});
    send_urgent(pid, Go{});
    CHECK(await_down(ref) == Kind::normal);
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("calls that timed out at a stalled server reach no handler, and hold no capacity against fresh ones") {
  run_on_each([](Record& record) {
    std::atomic<bool> resumed = false;
    std::atomic<int> handled = 0;
    const auto stall = [&] {
      while (!resumed) std::this_thread::sleep_for(1ms);
    };
    const Pid pid = spawn({.capacity = 1000}, server(stall, [&](Call<Echo> request) { request.reply(++handled); }));
    std::vector<Pending<int>> pending;
    for (int count = 0; count < 1000; ++count) pending.push_back(request(pid, Echo{}, 10ms));
    for (Pending<int>& each : pending) REQUIRE(call_error_of([&] { each.get(); }).kind() == CallError::timeout);
    for (Pending<int>& each : pending) each = request(pid, Echo{}, 1h);
    const CallError refused = call_error_of([&] { call(pid, Echo{}, for_ever); });
    CHECK(refused.kind() == CallError::overloaded);
    CHECK_FALSE(refused.taken());
    resumed = true;
    CHECK(pending.back().get() == 1000);
    CHECK(record.dropped(DropCause::expired) == 1000);
  });
}

TEST_CASE("an evicted request fails as overloaded, and a cancelled or expired message gives up its room") {
  run_on_each([] {
    const Pid evicting = spawn({.capacity = 1, .overflow = Overflow::drop_oldest}, idle);
    auto evicted = request(evicting, Echo{}, for_ever);
    send(evicting, 1);
    CHECK(call_error_of([&] { evicted.get(); }).kind() == CallError::overloaded);

    std::atomic<bool> resumed = false;
    const Pid busy = spawn({.capacity = 1}, [&] {
      while (!resumed) std::this_thread::sleep_for(1ms);
      stalled_collector();
    });
    const Timer timer = send_after(busy, 0s, 1);
    CHECK_FALSE(send(busy, 2));
    CHECK(timer.cancel());
    send_expiring(busy, 20ms, 3);
    CHECK(send_wait(busy, 4, for_ever));
    resumed = true;
    CHECK(collect(busy) == std::vector{4});
  });
}

TEST_CASE("send_wait gives back-pressure: nothing is lost or reordered, under any policy or a quota") {
  run_on_each([](Record& record) {
    for (const Overflow policy : policies) {
      const SpawnOptions options{.capacity = 3, .overflow = policy, .quota = Quota{4}};
      const long each = scaled(10'000);
      const auto consume = [=] {
        std::array<long, 3> next{};
        for (long count = 0; count < 3 * each; ++count) {
          const auto [producer, number] = receive<std::pair<std::size_t, long>>();
          if (number != next.at(producer)++) throw std::runtime_error{"out of order"};
        }
      };
      Scope everyone;
      for (const Pid consumer : {everyone.spawn(options, consume), everyone.spawn(options, consume)}) {
        for (std::size_t producer = 0; producer < 3; ++producer) {
          everyone.spawn([=] {
            for (long number = 0; number < each; ++number) send_wait(consumer, std::pair{producer, number}, for_ever);
          });
        }
      }
      CHECK_NOTHROW(everyone.join());
    }
    CHECK(record.dead_letters().empty());
  });
}

TEST_CASE("send_wait fails, with its message unmoved, on a timeout, when the target ends, or to a full self") {
  simulate_each([] {
    const Pid full = spawn({.capacity = 1}, idle);
    CHECK(send_wait(full, "text", 0s));
    CHECK(send_wait(full, Vital{}, 0s));
    auto message = std::make_unique<int>(1);
    const Stopwatch clock;
    CHECK_FALSE(send_wait(full, std::move(message), 2ms));
    CHECK(clock.elapsed() == 2ms);
    spawn([full] {
      sleep_for(2ms);
      kill(full);
    });
    CHECK_FALSE(send_wait(full, std::move(message), for_ever));  // NOLINT(bugprone-use-after-move)
    CHECK(message != nullptr);                                   // NOLINT(bugprone-use-after-move)
    CHECK(clock.elapsed() == 4ms);

    outcome_of([] { send(parent(), send_wait(self(), 1, for_ever) && !send_wait(self(), 2, for_ever)); },
               {.capacity = 1});
    CHECK(receive<bool>());
  });
}

TEST_CASE("what waits for a child's name is within the child's limits") {
  run_on_each([] {
    const Name name{"child"};
    const auto body = [root = self()] {
      receive<Go>();
      for (;;) send(root, receive<int>());
    };
    for (const Overflow policy : {Overflow::drop_newest, Overflow::drop_oldest}) {
      const Supervisor tree = supervise({}, {child("child", body)
                                                 .named(name)
                                                 .keep_mailbox()
                                                 .backoff(1h, 1h)
                                                 .options({.capacity = 3, .overflow = policy})});
      send(name, 1);
      const Ref ref = monitor(*whereis(name));
      kill(*whereis(name));
      await_down(ref);
      for (int number = 2; number <= 4; ++number) send(name, number);
      Scope patient;
      patient.spawn([&] { send_wait(name, 5, for_ever); });
      send_urgent(name, Go{});
      tree.restart_child("child");
      for (const int expected : policy == Overflow::drop_newest ? std::array{1, 2, 3, 5} : std::array{2, 3, 4, 5}) {
        CHECK(receive<int>() == expected);
      }
    }
  });
}

TEST_CASE("the room of an expired message is free for the very next send, under each policy") {
  run_on_each([] {
    for (const Overflow policy : policies) {
      std::atomic<bool> resumed = false;
      const Pid busy = spawn({.capacity = 2, .overflow = policy}, [&] {
        while (!resumed) std::this_thread::sleep_for(1ms);
        stalled_collector();
      });
      send(busy, 0);
      send_expiring(busy, 1ms, 1);
      sleep_for(2ms);
      CHECK(send(busy, 2));
      resumed = true;
      CHECK(collect(busy) == std::vector{0, 2});
    }
  });
}

TEST_CASE("a timer that comes due cannot take the room that send_wait has got") {
  struct SlowToMove {
    SlowToMove() = default;
    SlowToMove(SlowToMove&& /*other*/) noexcept { std::this_thread::sleep_for(100ms); }
  };
  run_on_each([](Record& record) {
    const Pid pid = spawn({.capacity = 1}, [] { receive([](const SlowToMove&) { send(parent(), Ready{}); }); });
    send_after(pid, 90ms, 1);
    const bool sent = send_wait(pid, SlowToMove{}, 0s);
    CHECK((!sent || receive<Ready>(30s)));
    CHECK(std::ranges::none_of(record.dead_letters(), [](const auto& letter) { return letter.type != "int"; }));
  });
}

TEST_CASE("a timer that is cancelled between a child's incarnations gives its room to the next") {
  run_on_each([] {
    const Name name{"child"};
    const Supervisor tree = supervise({}, {child("child", idle).named(name).backoff(1h, 1h).options({.capacity = 1})});
    const Ref ref = monitor(*whereis(name));
    kill(*whereis(name));
    await_down(ref);
    const Timer timer = send_after(name, 0s, 1);
    const Name probe{"probe"};
    register_name(probe, self());
    send_after(probe, 0s, Go{});
    receive<Go>();
    CHECK_FALSE(send(name, 2));
    CHECK(timer.cancel());
    tree.restart_child("child");
    CHECK(send(name, 3));
  });
}

TEST_CASE("a receiver that blocks send_wait with messages it has skipped says so") {
  simulate_each([](Record& record) {
    const Pid clogged = spawn({.capacity = 1}, stalled_collector);
    sleep_for(1ms);
    spawn([clogged] {
      while (send_wait(clogged, 1, for_ever)) {
      }
    });
    sleep_for(1ms);
    CHECK(record.lines_with("messages that it has skipped") > 0);
  });
}

TEST_CASE("an ordinary member called essential is just data") {
  struct Item {
    bool essential;
  };
  run_on_each([] {
    const Pid pid = spawn({.capacity = 1}, idle);
    CHECK(send(pid, Item{true}));
    CHECK_FALSE(send(pid, Item{true}));
  });
}

TEST_CASE("a pool's job can still expire or be cancelled while its only worker is busy with something else") {
  simulate_each([] {
    const Name jobs{"jobs"};
    const auto worker = server(
        self(), [](Pid& root, char) { send(root, self()); }, [](Pid& root, int number) { send(root, number); },
        [](Pid& root, Vital) {
          send(root, Ready{});
          receive<Go>();
        });
    const Supervisor tree = supervise({}, {pool("pool", jobs, 1, worker)});
    send(jobs, '?');
    const Pid pid = receive<Pid>();
    sleep_for(1ms);
    send(pid, Vital{});
    receive<Ready>();
    const Timer timer = send_after(*whereis(jobs), 0s, 1);
    send_expiring(jobs, 1ms, 2);
    send(jobs, 3);
    sleep_for(2ms);
    CHECK(timer.cancel());
    send(pid, Go{});
    CHECK(receive<int>() == 3);
  });
}

TEST_CASE("a pool's options bound its queue") {
  run_on_each([](Record& record) {
    const Name jobs{"jobs"};
    const auto worker = server(self(), [](Pid& root, int) {
      send(root, self());
      receive<Go>();
    });
    const Supervisor tree = supervise({}, {pool("pool", jobs, 1, worker).options({.capacity = 2})});
    send(jobs, 0);
    const Pid busy = receive<Pid>();
    CHECK(send(jobs, 1));
    CHECK(send(jobs, 2));
    CHECK_FALSE(send(jobs, 3));
    send(busy, Go{});
    CHECK(send_wait(jobs, 3, for_ever));
    for (int count = 0; count < 3; ++count) send(receive<Pid>(), Go{});
    CHECK(record.lines_with("skipped") == 0);
  });
}

}  // namespace
}  // namespace test
