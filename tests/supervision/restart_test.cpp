#include <climits>

#include "journal.hpp"

namespace test {
namespace {

struct Add {
  int amount;
  using reply_type = int;
};

TEST_CASE("past its limit a supervisor ends with shutdown, naming the child and its last error") {
  run_on_each([] {
    const Reason reason = outcome_of([] {
      const Supervisor tree = supervise({}, {child("flaky", [] { throw std::out_of_range{"again"}; })});
      idle();
    });
    CHECK(reason == Reason::shutdown());
    CHECK_THAT(reason.what(),
               Contains("more than 3 restarts in 5000 ms") && Contains("\"flaky\"") && Contains("again"));
  });
}

TEST_CASE("restarts that are older than the period do not count") {
  simulate_each([] {
    trap_exits(true);
    const Supervisor tree = supervise({.max_restarts = 1, .period = 5s}, {journalled("a")});
    for (int round = 0; round < 4; ++round) {
      sleep_for(5s + 1ns);
      CHECK(end_child(tree, "a"));
    }
    CHECK(info_of(tree, "a")->restarts == 4);
    sleep_for(5s);
    CHECK_FALSE(end_child(tree, "a"));
  });
}

TEST_CASE("a nested supervisor that gives up is restarted with all its children") {
  run_on_each([] {
    const Supervisor tree =
        supervise({}, {supervisor("inner", {.max_restarts = 0}, {journalled("a"), journalled("b")})});
    CHECK_FALSE(end_child(SupervisorRef{pid_of(tree, "inner")}, "a"));
    CHECK(read_journal(6) == "+a +b -a -b +a +b");
  });
}

TEST_CASE("each restart gets a fresh copy of the body and its arguments") {
  run_on_each([] {
    const auto body = [root = self(), uses = 0](std::vector<int> items) mutable {
      items.push_back(++uses);
      send(root, items);
      receive<Quit>();
    };
    const Supervisor tree = supervise({}, {child("a", body, std::vector{7})});
    end_child(tree, "a");
    for (int start = 0; start < 2; ++start) CHECK(receive<std::vector<int>>() == std::vector{7, 1});
  });
}

TEST_CASE("the first rule whose type or base matches decides") {
  run_on_each([] {
    trap_exits(true);
    const Supervisor tree = supervise({.strategy = Strategy::one_for_all, .max_restarts = 10},
                                      {journalled("a"), journalled("b")
                                                            .on<std::out_of_range>(Directive::restart)
                                                            .on<std::logic_error>(Directive::stop)
                                                            .on<std::exception>(Directive::escalate)});
    CHECK(end_child(tree, "b", throwing(std::out_of_range{""})));
    CHECK(end_child(tree, "b", throwing(5)));
    CHECK(read_journal() == "+a +b -b -a +a +b -b -a +a +b");

    CHECK(end_child(tree, "b", throwing(std::length_error{""})));
    CHECK(end_child(tree, "a"));
    CHECK(read_journal() == "-b -a +a");
    tree.restart_child("b");

    CHECK_FALSE(end_child(tree, "b", throwing(std::range_error{"upward"})));
    CHECK(read_journal() == "+b -b -a");
    CHECK_THROWS_AS(std::rethrow_exception(receive<Exit>().reason.exception()), std::range_error);
  });
}

TEST_CASE("an escalated exception meets the rules of the supervisor above") {
  run_on_each([] {
    const Supervisor tree = supervise(
        {}, {supervisor("inner", {}, {journalled("a").on<int>(Directive::escalate)}).on<int>(Directive::stop)});
    CHECK_FALSE(end_child(SupervisorRef{pid_of(tree, "inner")}, "a", throwing(1)));
    CHECK_FALSE(info_of(tree, "inner")->pid);
  });
}

TEST_CASE("a resumed server keeps its pid, and its state as the handler left it") {
  run_on_each([](Record& record) {
    const auto adder = server(0, [](int& sum, Call<Add> add) {
      sum += add->amount;
      if (add->amount == 13) throw std::domain_error{"unlucky"};
      if (add->amount == 0) throw std::runtime_error{"fatal"};
      add.reply(sum);
    });
    const Supervisor tree =
        supervise({.max_restarts = 1}, {child("adder", adder).on<std::logic_error>(Directive::resume)});
    const Pid pid = pid_of(tree, "adder");
    for (int count = 0; count < 3; ++count)
      CHECK(call_error_of([&] { call(pid, Add{13}); }).kind() == CallError::no_reply);
    CHECK(call(pid, Add{1}) == 40);
    CHECK(record.lines_with("unlucky; resuming") == 3);
    CHECK(call_error_of([&] { call(pid, Add{0}); }).kind() == CallError::down);
    CHECK(call(pid_of(tree, "adder"), Add{1}) == 1);
  });
}

TEST_CASE("a message on which a server's guard throws costs one crash or resume, like any other poison") {
  run_on_each([] {
    const auto guard = [](int number) { return number < 0 ? throw std::domain_error{"poison"} : true; };
    const auto body = server(self(), when(guard, [](Pid& to, int number) { send(to, number); }));
    const Name name{"guarded"};
    for (const Directive directive : {Directive::resume, Directive::restart}) {
      const Supervisor tree =
          supervise({}, {child("a", body).named(name).keep_mailbox().on<std::exception>(directive)});
      for (const int number : {1, -1, 2}) send(name, number);
      CHECK(receive<int>() == 1);
      CHECK(receive<int>() == 2);
      CHECK(info_of(tree, "a")->restarts == (directive == Directive::resume ? 0U : 1U));
    }
  });
}

TEST_CASE("under one_for_all, a child that is added during a backoff keeps its place in the order") {
  simulate_each([] {
    const Supervisor tree = supervise({.strategy = Strategy::one_for_all}, {journalled("a").backoff(300ms, 300ms)});
    const Stopwatch clock;
    end_child(tree, "a");
    tree.start_child(journalled("b"));
    end_child(tree, "b");
    CHECK(read_journal(6) == "+a -a +b -b +a +b");
    CHECK(clock.elapsed() == 300ms);
  });
}

TEST_CASE("a significant child's end stops the supervisor, unless it is restarted or was asked for") {
  run_on_each([] {
    trap_exits(true);
    const Supervisor tree =
        supervise({}, {journalled("a"), journalled("main").restart(Restart::transient).significant()});
    CHECK(end_child(tree, "main"));
    tree.stop_child("main");
    tree.restart_child("main");
    CHECK_FALSE(end_child(tree, "main", {Reason::normal()}));
    CHECK(read_journal() == "+a +main -main +main -main +main -main -a");
    CHECK(receive<Exit>().reason == Kind::shutdown);
  });
}

TEST_CASE("a crash report says which child, under whom, why, and what happens next") {
  run_on_each([](Record& record) {
    trap_exits(true);
    const Supervisor tree = supervise({.max_restarts = 1, .label = "shop"}, {journalled("till")});
    const Pid first = pid_of(tree, "till");
    end_child(tree, "till", throwing(std::out_of_range{"no change"}));
    end_child(tree, "till");
    REQUIRE(record.lines().size() == 2);
    CHECK(record.lines()[0] == "supervisor \"shop\" " + to_string(tree.pid()) + ": child \"till\" " + to_string(first) +
                                   " exited: error: std::out_of_range: no change; restarting it");
    CHECK_THAT(record.lines()[1], Contains("giving up after more than 1 restarts"));
  });
}

TEST_CASE("log_level leaves out the lines below it") {
  run_on_each(
      [](Record& record) {
        const Supervisor tree = supervise({}, {journalled("a")});
        end_child(tree, "a", {Reason::normal()});
        end_child(tree, "a");
        CHECK(record.lines().size() == 1);
      },
      {.log_level = LogLevel::error});
}

TEST_CASE("a child that cannot come back for 500 ms recovers with backoff, while its supervisor answers") {
  using TimePoint = std::chrono::steady_clock::time_point;
  simulate_each([] {
    TimePoint outage_ends{};
    const auto body = [&, root = self()] {
      send(root, now());
      if (now() < outage_ends) throw std::runtime_error{"no database"};
      ready();
      receive<Quit>();
    };
    const Supervisor tree =
        supervise({.max_restarts = 0}, {child("db", body).await_ready(for_ever).backoff(10ms, 80ms)});
    auto previous = receive<TimePoint>();
    outage_ends = now() + 500ms;
    end_child(tree, "db");
    std::size_t attempts = 0;
    for (auto nominal = 10'000us; previous < outage_ends; nominal = std::min(2 * nominal, 80'000us), ++attempts) {
      CHECK_FALSE(info_of(tree, "db")->pid);
      CHECK(now() == previous);
      const auto attempt = receive<TimePoint>();
      const auto delay = attempt - std::exchange(previous, attempt);
      CHECK(delay >= std::max(nominal * 3 / 4, 10'000us));
      CHECK(delay <= std::min(nominal * 5 / 4, 80'000us));
    }
    CHECK(info_of(tree, "db")->pid);
    CHECK(info_of(tree, "db")->restarts == attempts);
  });
}

TEST_CASE("during a backoff the supervisor obeys orders and a stop at once") {
  simulate_each([] {
    Supervisor tree = supervise({}, {journalled("a").backoff(1h, for_ever), journalled("b").backoff(1h, 2h)});
    const Stopwatch clock;
    end_child(tree, "a");
    end_child(tree, "b");
    tree.restart_child("a");
    tree.stop();
    CHECK(read_journal() == "+a +b -a -b +a -a");
    CHECK(clock.elapsed() == 0s);
  });
}

TEST_CASE("under rest_for_one, an earlier sibling's crash during a backoff gives one ordered restart") {
  simulate_each([] {
    const Supervisor tree = supervise({.strategy = Strategy::rest_for_one},
                                      {journalled("a"), journalled("b").backoff(500ms, 500ms), journalled("c")});
    const Stopwatch clock;
    end_child(tree, "b");
    end_child(tree, "a");
    CHECK(read_journal(9) == "+a +b +c -b -c -a +a +b +c");
    CHECK(clock.elapsed() == 500ms);
    sleep_for(1h);
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("a child that fails every start cannot lock out the order that stops it") {
  simulate_each([] {
    bool broken = false;
    const auto body = [&] {
      if (broken) quit(Reason::error("broken"));
      ready();
      receive<Quit>();
    };
    const Supervisor tree =
        supervise({.max_restarts = INT_MAX, .period = 1ms}, {child("a", body).await_ready(for_ever)});
    broken = true;
    end_child(tree, "a");
    tree.stop_child("a");
    const std::size_t restarts = info_of(tree, "a")->restarts;
    sleep_for(1h);
    CHECK(info_of(tree, "a")->restarts == restarts);
  });
}

}  // namespace
}  // namespace test
