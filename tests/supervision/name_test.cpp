#include "journal.hpp"

namespace test {
namespace {

struct Who {
  using reply_type = Pid;
};

// Passes numbers on to `root`; a negative one crashes it.
auto relay(Pid root = self()) {
  return server(
      root, [](Pid& to, int number) { number < 0 ? throw std::runtime_error{"poison"} : void(send(to, number)); },
      [](Call<Who> who) { who.reply(self()); }, [](const Quit& order) { quit(order.reason); },
      [](Go) { receive<Ready>(); });
}

std::vector<int> numbers(int count) {
  std::vector<int> received;
  while (count-- > 0) received.push_back(receive<int>(60s).value());
  return received;
}

TEST_CASE("a name reaches its process until that ends") {
  run_on_each([] {
    const Name name{"relay"};
    CHECK_FALSE(send(name, 0));
    CHECK(call_error_of([&] { call(name, Who{}); }).reason() == Kind::noproc);
    const auto [pid, ref] = spawn_monitor(relay());
    register_name(name, pid);
    CHECK(whereis(Name{"relay"}) == pid);
    CHECK_THROWS_WITH(register_name(name, self()), Contains("\"relay\" is taken"));
    CHECK(call(name, Who{}) == pid);
    CHECK(blocking([&] { return call(name, Who{}); }) == pid);
    send_request(name, Who{});
    CHECK(receive<Answer<Who>>().get() == pid);
    CHECK(send_urgent(name, 1));
    CHECK(receive<int>() == 1);

    kill(pid);
    await_down(ref);
    CHECK_FALSE(whereis(name));
    CHECK_THROWS_AS(register_name(name, pid), NameError);
    register_name(name, self());
    CHECK(call_error_of([&] { call(name, Who{}); }).kind() == CallError::refused);
    CHECK(unregister_name(name));
    CHECK_FALSE(unregister_name(name));
    CHECK_FALSE(whereis(name));
  });
}

TEST_CASE("each runtime has its own names, and a thread must not guess") {
  const Name name{"shared"};
  Runtime first;
  Runtime second;
  const Pid one = first.spawn(relay(Pid{}));
  register_name(name, one);
  CHECK(whereis(name) == one);
  CHECK(send_after(name, 1h, 1).cancel());
  CHECK_FALSE(second.run([&] { return whereis(name); }));
  const Pid two = second.spawn(relay(Pid{}));
  register_name(name, two);
  CHECK(first.run([&] { return call(name, Who{}); }) == one);
  CHECK(second.run([&] { return call(name, Who{}); }) == two);
  CHECK(second.run([&] { return blocking([&] { return call(name, Who{}); }); }) == two);
  CHECK_THROWS_WITH(send(name, 1), Contains("several runtimes"));
  CHECK_THROWS_AS(send_after(Name{"unknown"}, 1h, 1), NameError);
}

TEST_CASE("names that nobody holds any more take no memory") {
  run_on_each([] {
    long serial = 0;
    const long growth = growth_during([&] {
      for (long count = 0; count < scaled(100'000); ++count) {
        outcome_of([&] { register_name(Name{"session " + std::to_string(++serial)}, self()); });
      }
    });
    CHECK_FALSE(whereis(Name{"session 1"}));
    if (!instrumented) CHECK(growth < 2'000'000);
  });
}

TEST_CASE("what is sent to a child's name between incarnations waits for the next, or is dropped if none comes") {
  run_on_each([](Record& record) {
    const Name name{"relay"};
    Supervisor tree = supervise({}, {child("relay", relay()).named(name).backoff(1h, 1h)});
    end_child(tree, "relay");
    CHECK_FALSE(whereis(name));
    CHECK_THROWS_AS(register_name(name, self()), NameError);
    CHECK_FALSE(unregister_name(name));
    CHECK(send(name, 2));
    CHECK(send_urgent(name, 1));
    auto who = request(name, Who{}, for_ever);
    const Pid next = tree.restart_child("relay");
    CHECK(who.get() == next);
    CHECK(numbers(2) == std::vector{1, 2});

    end_child(tree, "relay");
    CHECK(send(name, 3));
    who = request(name, Who{}, for_ever);
    tree.stop_child("relay");
    CHECK(call_error_of([&] { who.get(); }).kind() == CallError::down);
    CHECK(record.dropped(DropCause::dead) == 2);
    CHECK_FALSE(send(name, 4));
  });
}

TEST_CASE("what waits for a child's name outlasts the starts that fail") {
  simulate_each([] {
    const Name name{"relay"};
    bool broken = false;
    const auto init = [&, root = self()] { return broken ? throw std::runtime_error{"outage"} : root; };
    const auto body = server(
        init, [](Pid& to, int number) { send(to, number); }, [](const Quit& order) { quit(order.reason); });
    const Supervisor tree = supervise({}, {child("relay", body).named(name).backoff(1ms, 1ms)});
    broken = true;
    const Stopwatch clock;
    end_child(tree, "relay");
    for (int number = 1; number <= 3; ++number) send(name, number);
    sleep_for(3500us);
    CHECK(info_of(tree, "relay")->restarts == 3);
    broken = false;
    CHECK(numbers(3) == std::vector{1, 2, 3});
    CHECK(clock.elapsed() == 4ms);
  });
}

TEST_CASE("a name stays valid while the supervisor above its child restarts") {
  run_on_each([] {
    const Name name{"relay"};
    const Supervisor tree = supervise(
        {}, {supervisor("inner", {.max_restarts = 0}, {child("relay", relay()).named(name)}).backoff(1h, 1h)});
    end_child(SupervisorRef{pid_of(tree, "inner")}, "relay");
    CHECK(send(name, 1));
    tree.restart_child("inner");
    CHECK(receive<int>() == 1);
  });
}

TEST_CASE("a child may send to a later sibling's name, and a taken name fails the start") {
  run_on_each([] {
    const Name name{"relay"};
    const auto greets = server([name] { return send(name, 1); }, [](Go) {});
    const Supervisor tree = supervise({}, {child("first", greets), child("relay", relay()).named(name)});
    CHECK(receive<int>() == 1);
    CHECK_THROWS_WITH(supervise({}, {child("rival", idle).named(name)}), Contains("\"rival\"") && Contains("is taken"));
    CHECK_THROWS_WITH(tree.start_child(child("rival", idle).named(name)), Contains("is taken"));
    CHECK(call(name, Who{}) == pid_of(tree, "relay"));
  });
}

TEST_CASE("good, poison, good, poison, good: with keep_mailbox three are handled and two crash once each") {
  run_on_each([](Record& record) {
    for (const bool keep : {true, false}) {
      ChildSpec spec = child("relay", relay());
      const Supervisor tree = supervise({}, {keep ? spec.keep_mailbox() : spec});
      const Pid first = pid_of(tree, "relay");
      const Ref ref = monitor(first);
      send(first, Go{});
      for (const int number : {1, -1, 2, -2, 3}) send(first, number);
      auto who = request(first, Who{}, for_ever);
      send(first, Ready{});
      await_down(ref);
      if (keep) {
        CHECK(who.get() != first);
        CHECK(numbers(3) == std::vector{1, 2, 3});
      } else {
        CHECK_FALSE(call_error_of([&] { who.get(); }).taken());
        CHECK(numbers(1) == std::vector{1});
      }
      CHECK(info_of(tree, "relay")->restarts == (keep ? 2U : 1U));
      CHECK(record.dropped(DropCause::dead) == (keep ? 0 : 4));
    }
  });
}

TEST_CASE("with a name and keep_mailbox, a stream loses nothing and keeps its order across many crashes") {
  run_on_each([] {
    const Name name{"relay"};
    const Supervisor tree = supervise({.max_restarts = 100'000}, {child("relay", relay()).named(name).keep_mailbox()});
    const auto length = static_cast<int>(scaled(100'000));
    for (int number = 0; number < length; ++number) {
      send(name, number);
      if (number % 100 == 0) send(name, -1);
      if (number % 37 == 0) yield();
    }
    for (int number = 0; number < length; ++number) REQUIRE(receive<int>() == number);
  });
}

TEST_CASE("a send races the tree's stop: accepted = handled + dropped") {
  run_on_each([](Record& record) {
    const Name name{"counter"};
    std::atomic<long> handled = 0;
    long accepted = 0;
    long refused = 0;
    for (int round = 0; round < 50; ++round) {
      Supervisor tree = supervise({}, {child("counter", server(0, [&](int) { ++handled; })).named(name)});
      Scope sender;
      sender.spawn([&] {
        for (; send(name, 1); ++accepted) {
          if (accepted % 16 == 0) yield();
        }
        ++refused;
      });
      sleep_for(round * 10us);
      tree.stop();
      sender.join();
    }
    CHECK(accepted == handled + record.dropped(DropCause::dead) - refused);
  });
}

TEST_CASE("a group publishes a copy to each member, and members leave when they end") {
  run_on_each([] {
    const Group group;
    const Group same = group;  // NOLINT(performance-unnecessary-copy-initialization)
    const auto [pid, ref] = spawn_monitor(relay());
    CHECK(group.join(pid));
    CHECK(same.join(self()));
    CHECK_FALSE(group.join(pid));
    CHECK(group.members().size() == 2);
    CHECK(group.publish(5).empty());
    CHECK(numbers(2) == std::vector{5, 5});

    kill(pid);
    await_down(ref);
    CHECK(same.members() == std::vector{self()});
    CHECK_FALSE(group.join(pid));
    group.publish("text");
    CHECK(receive<std::string>() == "text");
    CHECK(group.leave(self()));
    CHECK_FALSE(group.leave(self()));
    CHECK(group.size() == 0);
  });
}

TEST_CASE("a group of many that come and go while it publishes ends up empty") {
  run_on_each([] {
    const Group group;
    const long crowd = scaled(50'000);
    for (long count = 0; count < crowd; ++count) {
      spawn_monitor(server([group] { return group.join(self()); }, [](Go) { quit(); }));
      if (count % 1000 == 0) group.publish(Go{});
    }
    for (long ended = 0; ended < crowd;) receive<Down>(1ms) ? void(++ended) : void(group.publish(Go{}));
    CHECK(group.members().empty());
  });
}

}  // namespace
}  // namespace test
