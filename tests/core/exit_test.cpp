
#include "harness.hpp"

namespace test {
namespace {

struct Nothing {
  using reply_type = void;
};

TEST_CASE("a fatal signal ends every kind of wait") {
  const std::vector<std::function<void()>> waits{
      [] { receive<Go>(); },
      [] { receive<Go>(1h); },
      [] { sleep_for(1h); },
      [] { call(parent(), Nothing{}, 1h); },
      [] { request(parent(), Nothing{}, 1h).get(); },
      [] { blocking([] {}); },
      [] { yield(); },
      [] {
        Scope scope;
        scope.spawn(idle);
        scope.join();
      },
  };
  run_on_each([&] {
    for (const auto& wait : waits) {
      for (const auto delay : {0ms, 2ms}) {
        const auto [pid, ref] = spawn_monitor([&] {
          for (;;) wait();
        });
        sleep_for(delay);
        kill(pid);
        CHECK(await_down(ref) == Kind::killed);
      }
    }
  });
}

TEST_CASE("the first reason stands, even if the body then returns, throws or quits") {
  run_on_each([] {
    const auto after_signal = [](const std::function<void()>& rest) {
      return outcome_of([&] {
        send_exit(self(), Reason::error("first"));
        rest();
      });
    };
    CHECK(after_signal([] {}).what() == "first");
    CHECK(after_signal([] { kill(self()); }).what() == "first");
    CHECK(after_signal([] { quit(Reason::shutdown()); }).what() == "first");
    CHECK(after_signal([] { throw std::runtime_error{"second"}; }).what() == "first");
  });
}

TEST_CASE("an exit passes catch (std::exception), and is raised again if catch (...) swallows it") {
  run_on_each([] {
    std::string trail;
    const Reason reason = outcome_of([&] {
      try {
        try {
          quit(Reason::shutdown());
        } catch (const std::exception&) {
          trail += "wrong ";
        }
      } catch (...) {
        trail += "swallowed ";
      }
      send(self(), Go{});
      receive<Go>();
      trail += "survived";
    });
    CHECK(trail == "swallowed ");
    CHECK(reason == Kind::shutdown);
  });
}

TEST_CASE("an exception that loses to a link's exit is destroyed where it may send") {
  struct Chatty {
    ~Chatty() { send(target, Go{}); }
    Pid target;
  };
  run_on_each([] {
    CHECK(outcome_of([] {
            link(Pid{});
            throw Chatty{self()};
          }) == Kind::noproc);
  });
}

TEST_CASE("a stopping runtime is quiet about callers whose servers it killed first") {
  for_each_worker_count([](const Options& options) {
    Record record;
    run(record.hooked(options), [] {
      const Pid server = spawn([] {
        for (;;) receive<Call<Nothing>>().reply();
      });
      for (long count = 0; count < scaled(5000); ++count) spawn(idle);
      for (int count = 0; count < 4; ++count) {
        spawn([server] {
          for (;;) call(server, Nothing{}, for_ever);
        });
      }
      sleep_for(20ms);
    });
    CHECK(record.lines().empty());
  });
}

TEST_CASE("another process's exit, rethrown, is an error") {
  run_on_each([] {
    std::exception_ptr smuggled;
    outcome_of([&] {
      try {
        quit();
      } catch (...) {
        smuggled = std::current_exception();
      }
    });
    CHECK(outcome_of([&] { std::rethrow_exception(smuggled); }) == Kind::error);
  });
}

TEST_CASE("locals, captures and queued messages are destroyed, in that order, while the process is still alive") {
  run_on_each([] {
    trap_exits(true);
    const auto marker = [root = self()](const char* name) {
      return OnDestruction{[=] { send(root, std::string{name} + (alive(self()) ? "" : " too late")); }};
    };
    const Pid pid = spawn_link([&, capture = marker("capture")] {
      const OnDestruction local = marker("local");
      idle();
    });
    send(pid, marker("message"));
    kill(pid);
    for (const char* expected : {"local", "capture", "message"}) {
      CHECK(receive([](const std::string& name) { return name; }, [](const Exit&) { return std::string{}; }) ==
            expected);
    }
    receive<Exit>();
    CHECK_FALSE(alive(pid));
  });
}

TEST_CASE("nothing interrupts a wait during unwinding, or under a guard") {
  simulate_each([] {
    const auto finish_a_call = [] {
      call(parent(), Nothing{}, for_ever);
      send(parent(), Ready{});
    };
    const std::vector<std::function<void()>> bodies{
        [&] {
          const OnDestruction cleanup{finish_a_call};
          throw std::runtime_error{"unwind"};
        },
        [&] {
          const Uninterruptible outer;
          { const Uninterruptible inner; }
          finish_a_call();
        },
    };
    for (const auto& body : bodies) {
      const auto [pid, ref] = spawn_monitor(body);
      const auto pending = receive<Call<Nothing>>();
      kill(pid);
      CHECK_FALSE(receive<Down>(1h));
      pending.reply();
      CHECK(await_down(ref) == Kind::killed);
      CHECK(receive<Ready>(0s));
    }
  });
}

TEST_CASE("an abnormal exit is logged on one line, with pid, label and reason") {
  run_on_each([](Record& record) {
    outcome_of([] {});
    outcome_of([] { quit(Reason::shutdown()); });
    const auto [pid, ref] = spawn_monitor({.label = "two\nlines"}, [] { throw std::out_of_range{"red \x1b[31m"}; });
    await_down(ref);
    CHECK(record.lines() ==
          std::vector{"process " + to_string(pid) + R"( "two\nlines" exited: error: std::out_of_range: red \x1b[31m)"});
  });
}

TEST_CASE("a stopping runtime keeps waiting for a process that holds its thread, and says so") {
  Record record;
  run(record.hooked({.workers = 2, .long_hold = 1h}), [&] {
    spawn({.label = "stubborn"}, [&] {
      send(parent(), Ready{});
      while (record.lines().empty()) std::this_thread::sleep_for(10ms);
    });
    receive<Ready>();
  });
  REQUIRE(record.lines().size() == 1);
  CHECK_THAT(record.lines()[0],
             Contains("still waiting") && Contains("\"stubborn\", which is computing or blocking its thread"));
}

}  // namespace
}  // namespace test
