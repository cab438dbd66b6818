#include <errand/testing.hpp>

#include "harness.hpp"

namespace test {
namespace {

struct Question {
  using reply_type = int;
};

void on_a_thread_in_a_process_and_simulated(const std::function<void()>& check) {
  check();
  run(check);
  simulate(1, check);
}

TEST_CASE("a probe hands out its messages in order") {
  on_a_thread_in_a_process_and_simulated([] {
    const Probe probe;
    send(probe.pid(), std::make_unique<int>(1));
    send(probe.pid(), "two");
    send_after(probe.pid(), 1ms, 3);
    CHECK(*probe.expect<std::unique_ptr<int>>(0s) == 1);
    CHECK(probe.expect<AnyMessage>().get_if<std::string>() != nullptr);
    CHECK(probe.expect<int>(for_ever) == 3);

    Pending<int> pending = request(probe.pid(), Question{});
    probe.expect<Call<Question>>().reply(4);
    CHECK(pending.get() == 4);

    const auto start = now();
    probe.expect_none(2ms);
    CHECK(now() - start >= 2ms);
  });
}

TEST_CASE("a probe's failure says where, what it expected, and what came instead") {
  on_a_thread_in_a_process_and_simulated([] {
    const Probe probe;
    const auto [expect, line] = std::pair{[&] { probe.expect<int>(1ms); }, std::to_string(__LINE__)};
    CHECK_THROWS_WITH(expect(), Contains("probe_test.cpp:" + line + ": expected int within 1 ms, but nothing came"));
    send(probe.pid(), Go{});
    CHECK_THROWS_WITH(probe.expect<int>(for_ever), Contains("expected int, but got test::Go"));
    send(probe.pid(), Down{{}, {}, Reason::error("disk full")});
    CHECK_THROWS_WITH(probe.expect_none(1h), Contains("expected no message") && Contains("(error: disk full)"));
    kill(probe.pid());
    CHECK_THROWS_AS(probe.expect<int>(), ProbeError);
  });
}

TEST_CASE("a probe on a test's thread stands in for a name in the runtime under test, and hears of exits") {
  Runtime runtime{{.log_level = LogLevel::off}};
  const Probe probe;
  const Name audit{"audit"};
  register_name(audit, probe.pid());
  const Pid worker = runtime.spawn([&] {
    link(*whereis(audit));
    send(audit, 1);
    quit(Reason::error("done"));
  });
  CHECK(probe.expect<int>() == 1);
  const Exit exit = probe.expect<Exit>();
  CHECK(exit.from == worker);
  CHECK(exit.reason.what() == "done");
}

TEST_CASE("a probe made before a runtime outlives it, and does not count as a second one") {
  const Probe probe;
  {
    Runtime runtime;
    const Name later{"later"};
    CHECK_NOTHROW(send_after(later, 1h, Go{}));
    CHECK_THROWS_WITH(register_name(later, probe.pid()), Contains("exactly one Runtime"));
    runtime.run([&] { send(probe.pid(), Go{}); });
  }
  CHECK_NOTHROW(probe.expect<Go>());
}

TEST_CASE("an expectation that is interrupted loses no message") {
  simulate_each([] {
    const Probe probe;
    {
      Scope scope;
      scope.spawn([&] { probe.expect<int>(1h); });
      sleep_for(1s);
    }
    probe.expect_none(1s);
    send(probe.pid(), 1);
    CHECK(probe.expect<int>() == 1);
  });
}

TEST_CASE("a probe ends normally with its handle") {
  simulate(1, [] {
    const Ref ref = monitor(Probe{}.pid());
    CHECK(await_down(ref) == Kind::normal);
  });
}

}  // namespace
}  // namespace test
