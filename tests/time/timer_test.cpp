#include <memory>
#include <random>

#include "common/process_status.hpp"
#include "harness.hpp"

namespace test {
namespace {

using TimePoint = std::chrono::steady_clock::time_point;

// Computes, without waiting, until the time has passed.
void stall_for(std::chrono::milliseconds time) { std::this_thread::sleep_for(time); }

TEST_CASE("delayed messages come in the order they are due, never early, and equal times keep their order") {
  simulate_each([] {
    std::minstd_rand random;
    const auto start = now() + 20ms;
    std::vector<std::pair<TimePoint, int>> sent;
    for (int index = 0; index < 500; ++index) sent.emplace_back(start + random() % 50 * 100us, index);
    for (const auto& message : sent) send_after(self(), message.first, message);
    std::ranges::sort(sent);
    for (const auto& expected : sent) {
      REQUIRE(receive<std::pair<TimePoint, int>>() == expected);
      REQUIRE(now() == expected.first);
    }
  });
}

TEST_CASE("on the real clock, timers, ticks and timeouts all fire, and never early") {
  struct Ask {
    using reply_type = void;
  };
  run_on_each([] {
    const auto takes = [](const std::function<void()>& wait) {
      const Stopwatch clock;
      wait();
      return clock.elapsed();
    };
    const Name name{"root"};
    register_name(name, self());
    const Pid full = spawn({.capacity = 1}, idle);
    send(full, 0);
    for (const auto time : {20us, 300us, 2000us}) {
      CHECK(takes([&] { send_after(self(), time, Go{}), receive<Go>(); }) >= time);
      CHECK(takes([&] { blocking([&] { send_after(name, time, Go{}); }), receive<Go>(); }) >= time);
      CHECK(takes([&] { CHECK_FALSE(receive<Go>(time)); }) >= time);
      CHECK(takes([&] { receive(deadline(now() + time, [] {})); }) >= time);
      CHECK(takes([&] { CHECK_FALSE(send_wait(full, 1, time)); }) >= time);
      CHECK(takes([&] { CHECK_THROWS_AS(call(spawn(idle), Ask{}, time), CallError); }) >= time);
      CHECK(takes([&] { send_request(spawn(idle), Ask{}, time), receive<Answer<Ask>>(); }) >= time);

      const Stopwatch clock;
      const Timer ticks = send_every(self(), time, Go{});
      for (int tick = 1; tick <= 3; ++tick) {
        receive<Go>();
        CHECK(clock.elapsed() >= tick * time);
      }
      CHECK(ticks.cancel());
    }
  });
}

TEST_CASE("a delayed message is invisible until due, and then takes its place even while the receiver is busy") {
  run_on_each([] {
    send_after(self(), 1h, 0);
    send(self(), 1);
    send_after(self(), 1ms, 2);
    stall_for(2ms);
    send_after(self(), 0s, 3);
    send(self(), 4);
    for (const int expected : {1, 2, 3, 4}) CHECK(receive<int>(0s) == expected);
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("a delayed message shortens the wait of a parked process or server, and may come from a thread") {
  run_on_each([] {
    const auto forwarder = [] {
      for (;;) receive([](int number) { send(parent(), number); }, after(1h, [] {}));
    };
    for (const Pid pid : {spawn(forwarder), spawn(server(0, [](int number) { send(parent(), number); }))}) {
      sleep_for(1ms);
      send_after(pid, 30min, 0);
      blocking([pid] { send_after(pid, 1ms, 7); });
      CHECK(receive<int>() == 7);
    }
  });
}

TEST_CASE("a delayed message that is due before a timeout wins over it") {
  run_on_each([] {
    for (int round = 0; round < 200; ++round) {
      const auto due = now() + round % 20 * 5us;
      send_after(self(), due, round);
      REQUIRE(receive<int>(due) == round);
    }
  });
}

TEST_CASE("cancel is final, whether the message is pending, queued or skipped") {
  run_on_each([](Record& record) {
    const auto alive_copies = std::make_shared<int>();
    const Timer pending = send_after(self(), 1h, alive_copies);
    const Timer skipped = send_after(self(), 0s, alive_copies);
    CHECK_FALSE(receive<Go>(0s));
    const Timer queued = send_after(self(), 0s, alive_copies);
    send(self(), Go{});
    for (const Timer& timer : {pending, skipped, queued}) {
      CHECK(blocking([&] { return timer.cancel(); }));
      CHECK_FALSE(timer.cancel());
    }
    CHECK(alive_copies.use_count() == 1);
    CHECK(receive<Go>(0s));
    CHECK(mailbox_is_empty());
    CHECK(record.dead_letters().empty());

    const Timer received = send_after(self(), 0s, 1);
    receive<int>();
    CHECK_FALSE(received.cancel());
    CHECK_FALSE(Timer{}.cancel());
  });
}

TEST_CASE("a message that is cancelled while a guard reads it is not received") {
  run_on_each([] {
    const Timer timer = send_after(self(), 0s, std::string(100, 'x'));
    const auto cancels = [&](const std::string& text) { return timer.cancel() && text.back() == 'x'; };
    CHECK(receive(when(cancels, [](const std::string&) { return false; }), after(0s, [] { return true; })));
  });
}

TEST_CASE("a cancel races a receive: exactly one of them wins") {
  run_on_each([] {
    std::atomic<long> received = 0;
    const auto [pid, ref] = spawn_monitor([&] {
      while (receive(when(1, [&](int) { return ++received, true; }), [](Go) { return false; })) {
      }
    });
    long cancelled = 0;
    const long rounds = scaled(100'000);
    for (long round = 0; round < rounds; ++round) {
      const Timer timer = send_after(pid, 0s, 1);
      if (round % 3 == 0) yield();
      cancelled += timer.cancel() ? 1 : 0;
    }
    send(pid, Go{});
    await_down(ref);
    CHECK(received + cancelled == rounds);
  });
}

TEST_CASE("timers to a Pid end with their target, and never delay shutdown") {
  run_on_each([](Record& record) {
    const auto [pid, ref] = spawn_monitor(idle);
    const Timer once = send_after(pid, 1h, 1);
    const Timer ticks = send_every(pid, 1h, 2);
    kill(pid);
    await_down(ref);
    CHECK_FALSE(once.cancel());
    CHECK_FALSE(ticks.cancel());
    CHECK_FALSE(send_after(pid, 1h, 3).cancel());
    CHECK(record.dropped(DropCause::dead) == 3);
    send_after(self(), for_ever, 4);
    send_every(self(), for_ever, 5);
    send_every(Name{"nobody"}, 1h, 6);
  });
}

TEST_CASE("a Name is resolved when the timer is due, and cancel is final there too") {
  simulate_each([](Record& record) {
    const Name name{"later"};
    send_after(name, 0s, 0);
    sleep_for(1ns);
    CHECK(record.dropped(DropCause::dead) == 1);

    const Stopwatch clock;
    send_after(name, 200ms, 1);
    const Timer queued = send_after(name, 200ms, 2);
    send_after(name, 200ms, Go{});
    const Timer pending = send_after(name, 1h, 3);
    sleep_for(200ms - 1ns);
    register_name(name, self());
    receive<Go>();
    CHECK(clock.elapsed() == 200ms);
    CHECK(queued.cancel());
    CHECK(pending.cancel());
    CHECK(receive<int>() == 1);
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("ticks to a child's name carry on across its restarts") {
  simulate_each([] {
    const Name name{"ticker"};
    const auto body = [root = self()] { send(root, (receive<Go>(), self())); };
    const Supervisor tree = supervise({.max_restarts = 1000}, {child("ticker", body).named(name)});
    const Stopwatch clock;
    const Timer timer = send_every(name, 1ms, Go{});
    CHECK(receive<Pid>() != receive<Pid>());
    CHECK(clock.elapsed() == 2ms);
    CHECK(timer.cancel());
  });
}

TEST_CASE("ticks neither drift nor pile up, and stop for good when cancelled") {
  simulate_each([] {
    const Stopwatch clock;
    const Timer timer = send_every(self(), 10ms, Go{});
    for (int tick = 1; tick <= 20; ++tick) {
      receive<Go>();
      REQUIRE(clock.elapsed() == tick * 10ms);
      sleep_for(3ms);
    }

    sleep_for(100ms);
    CHECK(receive<Go>(0s));
    receive<Go>();
    CHECK(clock.elapsed() == 310ms);
    sleep_for(15ms);
    CHECK(timer.cancel());
    CHECK_FALSE(receive<Go>(1h));
    CHECK_FALSE(timer.cancel());
  });
}

TEST_CASE("a period that is not positive is refused by name") {
  CHECK_THROWS_WITH(send_every(Pid{}, 0s, 1), Contains("period must be positive"));
  CHECK_THROWS_AS(send_every(Pid{}, -1ms, 1), std::invalid_argument);
}

TEST_CASE("an expiring message is received before its time, and never after") {
  run_on_each([](Record& record) {
    CHECK(send_expiring(self(), 1h, 1));
    CHECK(send_expiring(self(), for_ever, 2));
    CHECK_FALSE(send_expiring(self(), 0s, 3));
    send_expiring(self(), 1ms, 4);
    stall_for(2ms);
    CHECK(receive<int>() == 1);
    CHECK(receive<int>() == 2);
    CHECK(mailbox_is_empty());

    send_expiring(self(), 5ms, 5);
    const auto slow_guard = [](int) { return stall_for(6ms), true; };
    CHECK(receive(when(slow_guard, [](int) { return false; }), after(0s, [] { return true; })));
    CHECK(record.dropped(DropCause::expired) == 3);
  });
}

TEST_CASE("an expiring message is dropped by whatever wait its receiver is in") {
  struct Notifying {
    void on_drop(DropCause cause) const noexcept { send(sender, cause); }
    Pid sender;
  };
  simulate_each([] {
    const Name name{"receiver"};
    register_name(name, spawn([] { receive<Go>(); }));
    const Stopwatch clock;
    send_expiring(spawn(idle), 2ms, Notifying{self()});
    send_expiring(name, 3ms, Notifying{self()});
    for (const auto expiry : {2ms, 3ms}) {
      CHECK(receive<DropCause>() == DropCause::expired);
      CHECK(clock.elapsed() == expiry);
    }
  });
}

TEST_CASE("cancel costs the same with a million messages queued, from the owner, another process or a thread") {
  run_on_each([] {
    const Pid owner = self();
    const auto arm_and_cancel = [owner] {
      const std::clock_t start = std::clock();
      for (int count = 0; count < (instrumented ? 2000 : 20'000); ++count) {
        const Timer timer = send_after(owner, 0s, 1);
        send_after(owner, 1h, 2).cancel();
        send(owner, 'c');  // Brings the first one into the mailbox.
        timer.cancel();
      }
      return std::clock() - start;
    };
    const auto from_everywhere = [&] {
      outcome_of([&] { send(owner, arm_and_cancel()); });
      return receive<std::clock_t>() + arm_and_cancel() + blocking(arm_and_cancel);
    };
    const std::clock_t without = from_everywhere();
    for (long count = 0; count < scaled(1'000'000); ++count) send(owner, 1.5);
    CHECK(from_everywhere() < 30 * without);
    CHECK_FALSE(receive<int>(0s));
  });
}

TEST_CASE("ten million cancelled one-hour timers leave memory flat") {
  if (instrumented) return skip("sanitizers and emulators keep freed memory");
  run_on_each([] {
    const long before = tools::memory_in_use();
    Timer previous;
    for (long count = 0; count < 10'000'000; ++count) std::exchange(previous, send_after(self(), 1h, count)).cancel();
    CHECK(tools::memory_in_use() - before < 1'000'000);
  });
}

TEST_CASE("ten million pending timers take at most 100 bytes each beyond the payload, and give it back") {
  if (instrumented) return skip("sanitizers and emulators add their own memory");
  run([] {
    std::vector<Timer> timers(10'000'000);
    const long before = tools::memory_in_use();
    for (Timer& timer : timers) timer = send_after(self(), 1h, 1L);
    CHECK((tools::memory_in_use() - before) / 10'000'000 <= 100 + long{sizeof(long)});
    for (Timer& timer : timers) std::exchange(timer, {}).cancel();
    CHECK(eventually([&] { return tools::memory_in_use() - before < 30'000'000; }));
  });
}

TEST_CASE("messages that were taken back do not pile up in a mailbox that never receives their type") {
  if (instrumented) return skip("sanitizers and emulators keep freed memory");
  run_on_each([] {
    const long growth = growth_during([] {
      for (long count = 0; count < 300'000; ++count) {
        const Timer timer = send_after(self(), 0s, 1);
        send_expiring(self(), 2us, 2);
        receive<Go>(0s);
        timer.cancel();
      }
    });
    CHECK(growth < 1'000'000);
  });
}

}  // namespace
}  // namespace test
