#include <memory>

#include "journal.hpp"

namespace test {
namespace {

void lack_config() { throw std::out_of_range{"no config"}; }

// Traps exits, and then ignores them.
void deaf() {
  trap_exits(true);
  ready();
  idle();
}

TEST_CASE("children start in order and stop in reverse, through nested supervisors") {
  run_on_each([] {
    trap_exits(true);
    {
      const Supervisor tree = supervise(
          {}, {journalled("a"), supervisor("inner", {}, {journalled("b"), journalled("c")}), journalled("d")});
      CHECK(read_journal() == "+a +b +c +d");
      CHECK(SupervisorRef{pid_of(tree, "inner")}.children().size() == 2);
    }
    CHECK(read_journal() == "-d -c -b -a");
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("a server has started once its state is made") {
  simulate_each([] {
    const auto slow_init = [root = self()] {
      sleep_for(2ms);
      journals.write(root, "+server");
      return 0;
    };
    const Stopwatch clock;
    const Supervisor tree = supervise({}, {child("server", server(slow_init, [](Go) {})), journalled("next")});
    CHECK(clock.elapsed() == 2ms);
    CHECK(read_journal() == "+server +next");
  });
}

TEST_CASE("if a child fails to start, the others are stopped and supervise throws") {
  simulate_each([] {
    const auto start_with = [](const ChildSpec& bad) {
      std::ignore = supervise({}, {journalled("a"), journalled("b"), bad, journalled("c")});
    };
    const Stopwatch clock;
    try {
      start_with(child("bad", lack_config).await_ready(for_ever));
      FAIL("it started");
    } catch (const StartError& error) {
      CHECK_THAT(error.what(), Contains("\"bad\"") && Contains("std::out_of_range: no config"));
      CHECK(error.reason().exception());
    }
    CHECK(read_journal() == "+a +b -b -a");
    CHECK_THROWS_WITH(start_with(child("slow", idle).await_ready(2ms)), Contains("\"slow\"") && Contains("ready()"));
    CHECK(read_journal() == "+a +b -b -a");
    CHECK_THROWS_WITH(start_with(supervisor("outer", {}, {child("deep", lack_config).await_ready(for_ever)})),
                      Contains("\"deep\""));
    CHECK(read_journal() == "+a +b -b -a");
    CHECK(clock.elapsed() == 2ms);
    yield();  // No exit signal is pending.
  });
}

TEST_CASE("a duplicate id or a contradictory spec throws at once, naming it") {
  run_on_each([] {
    const auto refuses = [](const ChildSpec& spec, const char* why) {
      CHECK_THROWS_AS(supervise({}, {journalled("first"), spec}), std::invalid_argument);
      CHECK_THROWS_WITH(supervise({}, {journalled("first"), spec}), Contains(why));
    };
    const auto odd = [] { return child("odd", idle); };
    const Name twice{"twice"};
    refuses(child("first", idle), "\"first\": another child has the same id");
    refuses(child("", idle), "id is empty");
    refuses(odd().significant(), "\"odd\": it is significant, but permanent");
    refuses(odd().restart(Restart::temporary).backoff(1ms, 1s), "backoff");
    refuses(odd().restart(Restart::temporary).keep_mailbox(), "keep_mailbox");
    refuses(odd().restart(Restart::temporary).on<int>(Directive::restart), "says restart");
    refuses(odd().on<int>(Directive::resume), "only a server");
    refuses(odd().backoff(2s, 1s), "min <= max");
    refuses(odd().backoff(0s, 1s), "0 < min");
    refuses(odd().options({.stack_size = 5}), "\"odd\": SpawnOptions::stack_size");
    refuses(pool("odd", twice, 0, server(0, [](Go) {})), "at least one worker");
    CHECK_THROWS_WITH(supervise({}, {odd().named(twice), supervisor("inner", {}, {child("even", idle).named(twice)})}),
                      Contains("\"even\": another child has the name \"twice\""));
    CHECK_THROWS_WITH(supervise({.max_restarts = -1}, {}), Contains("max_restarts"));
    CHECK_THROWS_WITH(supervise({.period = 0s}, {}), Contains("period"));
    CHECK(mailbox_is_empty());
  });
  CHECK_THROWS_WITH(supervise({}, {}), Contains("errand::supervise was called outside a process"));
}

TEST_CASE("a child that traps exits is killed once its shutdown time is up") {
  simulate_each([](Record& record) {
    Supervisor tree = supervise({}, {child("deaf", deaf).await_ready(for_ever).shutdown(5ms),
                                     child("brutal", idle).shutdown(0s), child("plain", idle)});
    const std::array refs{monitor(pid_of(tree, "deaf")), monitor(pid_of(tree, "brutal")),
                          monitor(pid_of(tree, "plain"))};
    const Stopwatch clock;
    tree.stop();
    CHECK(clock.elapsed() == 5ms);
    CHECK(await_down(refs[0]) == Kind::killed);
    CHECK(await_down(refs[1]) == Kind::killed);
    CHECK(await_down(refs[2]) == Kind::shutdown);
    REQUIRE(record.lines().size() == 1);
    CHECK_THAT(record.lines()[0], Contains("\"deaf\"") && Contains("did not stop within"));

    std::ignore = supervise({}, {child("by default", deaf).await_ready(for_ever)});
    CHECK(clock.elapsed() == 5ms + 5s);
  });
}

TEST_CASE("a child that ends by itself just as it is being stopped has its real reason reported") {
  run_on_each([](Record& record) {
    const auto fails_on_exit = [] {
      trap_exits(true);
      ready();
      receive<Exit>();
      lack_config();
    };
    std::ignore = supervise({}, {child("late", fails_on_exit).await_ready(for_ever)});
    CHECK(record.lines_with("no config; it was being stopped") == 1);

    for (long round = 1; round <= 200; ++round) {
      std::ignore = supervise({}, {child("racing", lack_config).restart(Restart::temporary)});
    }
    // A signal that comes first stands, so not every one of these fails; but none is reported as anything else.
    CHECK(record.lines_with("no config") == static_cast<long>(record.lines().size()));
  });
}

TEST_CASE("killing the owner stops the tree in order, even in mid-start") {
  run_on_each([] {
    const auto never_ready = [root = self()] {
      send(root, Ready{});
      idle();
    };
    const auto [owner, ref] = spawn_monitor(
        [specs = std::vector{journalled("a"), journalled("b"), child("stuck", never_ready).await_ready(for_ever),
                             journalled("c")}] { const Supervisor tree = supervise({}, specs); });
    receive<Ready>();
    kill(owner);
    CHECK(await_down(ref) == Kind::killed);
    CHECK(read_journal() == "+a +b -b -a");
  });
}

TEST_CASE("a killed supervisor leaves no child behind, and is restarted only after them") {
  run_on_each([] {
    const Supervisor tree = supervise({}, {supervisor("inner", {}, {journalled("a")})});
    kill(pid_of(tree, "inner"));
    CHECK(read_journal(3) == "+a -a +a");
  });
}

TEST_CASE("a Supervisor can be moved, and stopped from a thread") {
  for_each_worker_count([](const Options& options) {
    Runtime runtime{options};
    runtime.run([] {
      Supervisor tree = supervise({}, {journalled("a")});
      tree = supervise({}, {journalled("b")});
      CHECK(read_journal() == "+a +b -a");
      blocking([&] {
        const Supervisor moved = std::move(tree);
        moved.restart_child((moved.stop_child("b"), "b"));
      });
      CHECK(read_journal() == "-b +b -b");
      yield();
    });
  });
}

TEST_CASE("children can be added, stopped, restarted and removed") {
  run_on_each([] {
    const Supervisor owner = supervise({}, {journalled("a")});
    const SupervisorRef tree = owner;
    const Pid added = tree.start_child(journalled("b"));
    CHECK(pid_of(tree, "b") == added);
    CHECK_THROWS_WITH(tree.start_child(journalled("b")), Contains("same id"));
    CHECK_THROWS_WITH(tree.restart_child("b"), Contains("already running"));
    CHECK_THROWS_AS(tree.stop_child("z"), std::invalid_argument);
    CHECK_THROWS_AS(tree.start_child(child("bad", lack_config).await_ready(for_ever)), StartError);

    tree.stop_child("a");
    CHECK_FALSE(info_of(tree, "a")->pid);
    CHECK(alive(tree.restart_child("a")));
    tree.remove_child("b");
    tree.start_child(journalled("t").restart(Restart::temporary));
    tree.stop_child("t");
    CHECK(read_journal() == "+a +b -a +a -b +t -t");
    CHECK(tree.children().size() == 1);
  });
}

TEST_CASE("a child that has been seen to end can be restarted, or its id reused, at once") {
  run_on_each([] {
    const Supervisor tree = supervise({}, {child("again", [] {}).restart(Restart::transient)});
    tree.stop_child("again");
    const auto await_end = [](Pid pid) {
      while (alive(pid)) yield();
    };
    for (long round = 0; round < scaled(20'000); ++round) {
      REQUIRE_NOTHROW(await_end(tree.restart_child("again")));
      REQUIRE_NOTHROW(await_end(tree.start_child(child("once", [] {}).restart(Restart::temporary))));
    }
  });
}

TEST_CASE("a child may stop its own tree") {
  run_on_each([] {
    const auto stops_tree = [] {
      receive<Supervisor*>()->stop();
      idle();
    };
    Supervisor tree = supervise({}, {supervisor("inner", {}, {child("rebel", stops_tree)})});
    const Ref ref = monitor(tree.pid());
    send(pid_of(SupervisorRef{pid_of(tree, "inner")}, "rebel"), &tree);
    CHECK(await_down(ref) == Kind::shutdown);
  });
}

TEST_CASE("children without ids take move-only arguments, are forgotten, and stop side by side") {
  run_on_each([] {
    Supervisor tree = supervise({}, {});
    const Pid once = tree.spawn([](std::unique_ptr<Pid> root) { send(*root, Ready{}), lack_config(); },
                                std::make_unique<Pid>(self()));
    receive<Ready>();
    await_down(monitor(once));
    CHECK(tree.children().empty());

    // Each ends only once all have been told to.
    std::atomic<int> told = 0;
    for (int count = 0; count < 10; ++count) {
      tree.spawn([&, root = self()] {
        trap_exits(true);
        send(root, Ready{});
        receive<Exit>();
        for (++told; told < 10;) yield();
        send(root, Go{});
      });
      receive<Ready>();
    }
    CHECK(tree.children().size() == 10);
    tree.stop();
    for (int count = 0; count < 10; ++count) CHECK(receive<Go>(0s));
  });
}

TEST_CASE("a child that calls its supervisor before it is ready gets an error, not a deadlock") {
  run_on_each([] {
    const auto ask_parent = [] { SupervisorRef{parent()}.children(); };
    CHECK_THROWS_WITH(supervise({}, {child("eager", ask_parent).await_ready(for_ever)}), Contains("before ready()"));
  });
}

TEST_CASE("a hundred thousand children that all end at once are all restarted") {
  run_on_each([] {
    const long crowd = scaled(100'000);
    const Supervisor tree = supervise({.max_restarts = static_cast<int>(crowd), .period = 1h}, {});
    std::vector<Pid> pids;
    for (long index = 0; index < crowd; ++index)
      pids.push_back(tree.start_child(child(std::to_string(index), server(0, [](Go) {}))));
    std::for_each(pids.rbegin(), pids.rend(), [](Pid pid) { kill(pid); });
    CHECK(eventually([&] {
      return std::ranges::all_of(tree.children(), [](const ChildInfo& info) { return info.pid && info.restarts == 1; });
    }));
  });
}

}  // namespace
}  // namespace test
