#include <filesystem>
#include <latch>
#include <random>

#include "common/process_status.hpp"
#include "harness.hpp"

namespace test {
namespace {

void start_rally() {
  const auto bounce = [] {
    for (;;) send(receive<Pid>(), self());
  };
  send(spawn(bounce), spawn(bounce));
}

// Most of these tests hang, rather than fail an assertion, if a process is starved.

TEST_CASE("a process that sends and then computes does not strand the receiver") {
  run_on_each([] {
    std::vector<std::chrono::nanoseconds> delays;
    for (int round = 0; round < 21; ++round) {
      std::atomic<bool> ran = false;
      const Pid receiver = spawn([&] {
        send(parent(), Ready{});
        receive<Go>();
        ran = true;
      });
      receive<Ready>();
      sleep_for(30ms);  // Time for the other workers to fall asleep and the spares to leave.
      const auto start = now();
      send(receiver, Go{});
      spin_until(ran);
      delays.push_back(now() - start);
    }
    std::ranges::sort(delays);
    CHECK(delays[delays.size() / 2] < 50ms);
  });
}

TEST_CASE("more spinning processes than workers starve neither messages nor timeouts") {
  run_on_each([] {
    std::atomic<bool> stop = false;
    Scope spinners;
    const OnDestruction release{[&] { stop = true; }};
    for (int count = 0; count < 10; ++count) {
      spinners.spawn([&] {
        send(parent(), Ready{});
        spin_until(stop);
      });
    }
    for (int count = 0; count < 10; ++count) receive<Ready>();
    CHECK_FALSE(receive<Go>(5ms));
    CHECK(outcome_of([] { sleep_for(1ms); }) == Kind::normal);
  });
}

TEST_CASE("processes that block their threads all get one, and the spare threads then leave") {
  run_on_each([] {
    const long threads = tools::status_field("Threads");
    std::latch everyone{20};
    Scope scope;
    for (int count = 0; count < 20; ++count) scope.spawn([&] { everyone.arrive_and_wait(); });
    scope.join();
    CHECK(eventually([&] { return tools::status_field("Threads") <= threads; }));
  });
}

TEST_CASE("a timeout armed on a worker that is then held still fires") {
  run_on_each([] {
    std::atomic<bool> woke = false;
    Scope scope;
    scope.spawn([&] {
      send(parent(), Ready{});
      sleep_for(5ms);
      woke = true;
    });
    receive<Ready>();
    spin_until(woke);
    CHECK(woke);
  });
}

TEST_CASE("rallying pairs delay neither a third process nor a timeout") {
  run_on_each([] {
    for (int pairs = 0; pairs < 10; ++pairs) start_rally();
    for (int round = 0; round < 20; ++round) {
      CHECK(outcome_of([] { yield(); }) == Kind::normal);
      CHECK_FALSE(receive<Go>(1ms));
    }
  });
}

TEST_CASE("a process that always has mail shares its worker") {
  run({.workers = 1}, [] {
    spawn([] {
      for (;;) {
        send(self(), Go{});
        receive<Go>();
      }
    });
    for (int round = 0; round < 20; ++round) CHECK_FALSE(receive<Go>(1ms));
  });
}

TEST_CASE("work that keeps coming from a thread does not starve the processes that are queued") {
  std::atomic<long> turns = 0;
  std::atomic<long> started = 0;
  std::atomic<long> spawned = 0;
  Runtime runtime{{.workers = 1}};
  const OnDestruction release{[&] { ++spawned; }};
  runtime.spawn([&] {
    for (;; yield()) ++turns;
  });
  REQUIRE(eventually([&] { return turns > 0; }));

  long turns_before = 0;
  for (long job = 1; job < 20'000 && (job == 1 || turns - turns_before < 100); ++job) {
    // Each job ends just after the next has come.
    runtime.spawn([&, job] {
      for (started = job; spawned <= job;) std::this_thread::yield();
    });
    for (spawned = job; started != job;) std::this_thread::yield();
    if (job == 1) turns_before = turns;
  }
  CHECK(turns - turns_before >= 100);
}

TEST_CASE("a process that always has mail is not reported as holding its worker") {
  run_on_each([](Record& record) {
    for (const auto end = now() + 1200ms; now() < end; receive<Go>()) send(self(), Go{});
    CHECK(record.lines_with("has held") == 0);
  });
}

TEST_CASE("an old spawn is not buried under newer ones") {
  run_on_each([] {
    for (int count = 0; count < 100; ++count) spawn([] { send(parent(), Ready{}); });
    for (int count = 0; count < 20; ++count) {
      spawn([] {
        for (;;) {
          Scope scope;
          for (int child = 0; child < 3; ++child) scope.spawn([] {});
          scope.join();
        }
      });
    }
    for (int count = 0; count < 100; ++count) CHECK(receive<Ready>(60s));
  });
}

TEST_CASE("a spawn tree runs depth first, so few of its stacks are live at once") {
  static std::atomic<long> live;
  static std::atomic<long> peak;
  static void (*const branch)(int) = [](int depth) {
    peak = std::max(peak.load(), ++live);
    for (int child = 0; child < 10 && depth > 0; ++child) spawn(branch, depth - 1);
    for (int child = 0; child < 10 && depth > 0; ++child) receive<Ready>();
    --live;
    send(parent(), Ready{});
  };
  if (instrumented) return skip("the bound depends on speed, since fairness promotes an old spawn every millisecond");
  run_on_each([] {
    peak = 0;
    spawn(branch, 6);
    receive<Ready>();
    CHECK(peak < 55'555);  // Breadth first, all 111,111 branches would be. Fairness and stealing open some.
  });
}

TEST_CASE("no wake-up from an ordinary thread is lost, however it falls against the workers' sleep") {
  for_each_worker_count([](const Options& options) {
    std::atomic<long> seen = 0;
    Runtime runtime{options};
    const Pid counter = runtime.spawn([&] {
      for (;;) seen = receive<long>();
    });
    std::mt19937 random{options.workers};
    const long sends = scaled(100'000);
    for (long count = 1; count <= sends; ++count) {
      // Workers search for 50 µs before they sleep.
      for (const auto end = now() + std::chrono::microseconds{random() % 90}; now() < end;) {
      }
      send(counter, count);
      while (seen != count) std::this_thread::yield();
    }
    CHECK(seen == sends);
  });
}

TEST_CASE("an idle runtime makes no wake-ups") {
  if (detail::has_tsan()) return skip("threads then wake to run the signal handlers that it puts off");
  for_each_worker_count([](const Options& options) {
    Runtime runtime{options};
    runtime.run([] {
      for (long count = 0; count < scaled(10'000); ++count) {
        spawn([] {
          send(parent(), Ready{});
          receive<Go>();
        });
        receive<Ready>();
      }
      spawn([] { sleep_for(1h); });
    });
    CHECK(comes_to_rest());
  });
}

}  // namespace
}  // namespace test
