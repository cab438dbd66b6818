#include "harness.hpp"

namespace test {
namespace {

void fail() { throw std::out_of_range{"child"}; }

TEST_CASE("join waits for all the children, which may borrow and may add more") {
  run_on_each([] {
    std::vector<int> results(20);
    Scope scope;
    for (int round = 1; round <= 2; ++round) {
      for (std::size_t index = 0; index < 10; ++index) {
        scope.spawn([&, index] {
          scope.spawn(
              {.label = "grandchild"}, [&](std::size_t at) { ++results[at]; }, index + 10);
          sleep_for(100us);
          ++results[index];
        });
      }
      scope.join();
      CHECK(std::ranges::count(results, round) == 20);
    }
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("a failure in join stops the rest, and is rethrown") {
  simulate_each([] {
    const Stopwatch clock;
    Scope scope;
    const Pid sibling = scope.spawn(idle);
    const Ref ref = monitor(sibling);
    scope.spawn([] {
      sleep_for(1ms);
      fail();
    });
    CHECK_THROWS_AS(scope.join(), std::out_of_range);
    CHECK(clock.elapsed() == 1ms);
    CHECK_FALSE(alive(sibling));
    CHECK(receive<Down>(0s).value().ref == ref);

    kill(scope.spawn(idle));
    CHECK_THROWS_AS(scope.join(), ExitError);
    CHECK_NOTHROW(scope.join());
  });
}

TEST_CASE("a failure just before join is rethrown too, whether or not the owner traps exits") {
  run_on_each([] {
    for (const bool trapping : {false, true}) {
      trap_exits(trapping);
      for (long round = 0; round < 200; ++round) {
        Scope scope;
        const Pid child = scope.spawn(fail);
        while (round % 20 == 0 && alive(child)) {
        }
        REQUIRE_THROWS_AS(scope.join(), std::out_of_range);
        REQUIRE(mailbox_is_empty());
      }
    }
  });
}

TEST_CASE("a failure outside join reaches the owner as over a link") {
  run_on_each([] {
    const Reason reason = outcome_of([] {
      Scope scope;
      send(parent(), scope.spawn(idle));
      unlink(scope.spawn(fail));
      idle();
    });
    CHECK(reason.what() == "child");
    CHECK_FALSE(alive(receive<Pid>()));

    trap_exits(true);
    Scope scope;
    scope.spawn([] {});
    const Pid failing = scope.spawn(fail);
    CHECK(receive<Exit>().from == failing);
    CHECK_NOTHROW(scope.join());
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("the destructor shuts the children down, and their exits do not reach the owner") {
  run_on_each([] {
    for (const bool trapping : {false, true}) {
      trap_exits(trapping);
      Reason told;
      Ref plain;
      {
        Scope scope;
        plain = monitor(scope.spawn(idle));
        scope.spawn([&] {
          trap_exits(true);
          send(parent(), Ready{});
          told = receive<Exit>().reason;
          scope.spawn([&] { told = Reason::error("a child that was spawned too late ran"); });
          fail();
        });
        receive<Ready>();
      }
      CHECK(told == Kind::shutdown);
      CHECK(await_down(plain) == Kind::shutdown);
      CHECK(mailbox_is_empty());
    }
  });
}

TEST_CASE("a scope takes back only its own children's failures") {
  simulate_each([] {
    trap_exits(true);
    const auto fail_and_await = [](Scope& scope, const char* why) {
      const Pid child = scope.spawn([why] { throw std::runtime_error{why}; });
      bool queued = false;
      const auto peek = [&](const Exit& exit) { return queued |= exit.from == child, false; };
      while (!queued) receive(when(peek, [](const Exit&) {}), after(1ms, [] {}));
    };
    {
      Scope earlier;
      fail_and_await(earlier, "old");
    }
    Scope later;
    fail_and_await(later, "new");
    CHECK_THROWS_WITH(later.join(), "new");
    CHECK(receive<Exit>().reason.what() == "old");
  });
}

TEST_CASE("a child that has linked to the owner does not take it along when the scope ends") {
  run_on_each([] {
    CHECK(outcome_of([] {
            Scope scope;
            scope.spawn([] {
              link(parent());
              send(parent(), Ready{});
              idle();
            });
            receive<Ready>();
          }) == Kind::normal);
  });
}

TEST_CASE("a killed owner still waits for its children") {
  simulate_each([] {
    const auto [owner, ref] = spawn_monitor([root = self()] {
      Scope scope;
      scope.spawn([root] {
        const Uninterruptible guard;
        send(root, self());
        receive<Go>();
      });
      idle();
    });
    const Pid child = receive<Pid>();
    kill(owner);
    CHECK_FALSE(receive<Down>(1min));
    send(child, Go{});
    CHECK(await_down(ref) == Kind::killed);
  });
}

TEST_CASE("the destructor kills after five seconds, and then reports whoever it still waits for") {
  simulate_each([](Record& record) {
    const auto [owner, ref] = spawn_monitor([root = self()] {
      Scope scope;
      scope.spawn([root] {
        trap_exits(true);
        send(root, self());
        idle();
      });
      scope.spawn({.label = "stubborn"}, [] {
        const Uninterruptible guard;
        sleep_for(17s);
      });
      sleep_for(1s);
    });
    const Ref deaf = monitor(receive<Pid>());
    sleep_for(1s);
    const Stopwatch clock;
    CHECK(await_down(deaf) == Kind::killed);
    CHECK(clock.elapsed() == 5s);
    sleep_for(5s - 1ns);
    CHECK(record.lines_with("still waiting") == 0);
    sleep_for(2ns);
    CHECK(record.lines_with("still waiting") == 1);
    CHECK(await_down(ref) == Kind::normal);
    CHECK(clock.elapsed() == 16s);
    CHECK(record.lines_with("still waiting") == 2);
    CHECK_THAT(record.lines().back(), Contains("\"stubborn\", which waits in sleep") && Contains("uninterruptibly"));
  });
}

TEST_CASE("only the owner may join") {
  run_on_each([] {
    Scope scope;
    scope.spawn([&] { scope.join(); });
    CHECK_THROWS_WITH(scope.join(), Contains("not its owner"));
  });
}

}  // namespace
}  // namespace test
