#include <sys/syscall.h>
#include <unistd.h>

#include <cfenv>
#include <memory>
#include <set>
#include <sstream>
#include <unordered_set>

#include "common/process_status.hpp"
#include "harness.hpp"

namespace test {
namespace {

// Unlike pthread_self(), this is not declared const, so the compiler asks again after a wait.
long thread_id() { return syscall(SYS_gettid); }

TEST_CASE("spawn copies or moves its arguments as std::thread does") {
  run_on_each([] {
    std::string text = "kept";
    int shared = 0;
    const auto body = [](std::string copy, std::unique_ptr<int> moved, int& borrowed) {
      receive<Go>();
      borrowed = *moved;
      send(parent(), std::move(copy));
    };
    const Pid child = spawn(body, text, std::make_unique<int>(5), std::ref(shared));
    text = "changed";
    send(child, Go{});
    CHECK(receive<std::string>() == "kept");
    CHECK(shared == 5);
  });
}

TEST_CASE("a Pid is a small value that can be ordered, hashed and printed") {
  STATIC_REQUIRE(std::is_trivially_copyable_v<Pid>);
  STATIC_REQUIRE(sizeof(Pid) == 8);
  run_on_each([] {
    const Pid other = spawn(idle);
    CHECK((self() < other) != (other < self()));
    CHECK(std::unordered_set<Pid>{self(), other, self()}.size() == 2);
    CHECK_THAT((std::ostringstream{} << other).str(), Catch::Matchers::Matches(R"(<0\.\d+\.\d+>)"));
    CHECK(Pid::from_bits(other.bits()) == other);
  });
}

TEST_CASE("a default or stale Pid never reaches another process, even after its runtime has gone") {
  std::vector<Pid> stale{Pid{}};
  run_on_each([&] {
    for (int count = 0; count < 100; ++count) {
      const auto [pid, ref] = spawn_monitor([] {});
      await_down(ref);
      stale.push_back(pid);
    }
    const auto [heir, ref] =
        spawn_monitor([] { receive([](Go) {}, [](int) { throw std::runtime_error{"misdelivered"}; }); });
    for (const Pid pid : stale) {
      REQUIRE_FALSE(alive(pid));
      REQUIRE_FALSE(send(pid, 1));
      kill(pid);
    }
    send(heir, Go{});
    CHECK(await_down(ref) == Kind::normal);
    stale.push_back(self());
  });
  CHECK(std::set<Pid>(stale.begin(), stale.end()).size() == stale.size());
  CHECK_FALSE(send(stale.back(), 1));
}

TEST_CASE("past max_processes a spawn is refused, and the runtime keeps working") {
  run_on_each(
      [](Record&) {
        std::vector<MonitoredPid> children(199);
        for (MonitoredPid& child : children) child = spawn_monitor(idle);
        for (MonitoredPid& child : children) {
          REQUIRE_THROWS_AS(spawn(idle), SpawnError);
          kill(child.pid);
          await_down(child.ref);
          child = spawn_monitor(idle);
        }
        CHECK_THROWS_WITH(spawn({.pinned = true}, idle), Contains("max_processes = 200"));
      },
      {.max_processes = 200});
}

TEST_CASE("a process gets the stack that it asks for") {
  run_on_each([] {
    const auto use_megabytes = [] {
      std::array<volatile char, 3 << 20> frame;
      frame.front() = 1;
      frame.back() = 2;
      send(parent(), frame.front() + frame.back());
    };
    CHECK(outcome_of(use_megabytes, {.stack_size = 4 << 20}) == Kind::normal);
    CHECK(receive<int>() == 3);
    if (!sanitized) CHECK(outcome_of([] { throw 1; }, {.stack_size = 16 << 10}) == Kind::error);
  });
}

TEST_CASE("sleeps are never short, and odd times saturate") {
  run_on_each([] {
    for (const auto time : {1us, 50us, 1500us}) {
      const auto start = now();
      sleep_for(time);
      CHECK(now() - start >= time);
      sleep_until(start + 2 * time);
      CHECK(now() - start >= 2 * time);
    }
    sleep_for(-1h);
    sleep_for(std::chrono::hours::min());
    sleep_until(std::chrono::steady_clock::time_point::min());
    sleep_for(std::chrono::duration<double>{NAN});
  });
  constexpr auto never = std::chrono::steady_clock::time_point::max();
  CHECK(TimeLimit{for_ever}.deadline() == never);
  CHECK(TimeLimit{std::chrono::nanoseconds::max() - 1ns}.deadline() == never);
  CHECK(TimeLimit{std::chrono::duration<double>{1e300}}.deadline() == never);
  CHECK(TimeLimit{std::chrono::time_point<std::chrono::steady_clock, std::chrono::hours>::max()}.deadline() == never);
  using Thirds = std::chrono::duration<long, std::ratio<1, 3>>;
  CHECK(
      TimeLimit{std::chrono::time_point<std::chrono::steady_clock, Thirds>{Thirds{1}}}.deadline().time_since_epoch() ==
      333'333'334ns);
}

TEST_CASE("only a wait moves a process to another thread or ends it") {
  run_on_each([] {
    const Reason reason = outcome_of([] {
      const long thread = thread_id();
      kill(self());
      for (const auto end = now() + 10ms; now() < end;) {
        const Pid child = spawn([] {});
        send(child, Go{});
        link(child);
        unlink(child);
        demonitor(monitor(child));
        kill(child);
      }
      send(parent(), thread == thread_id());
    });
    CHECK(reason == Kind::killed);
    CHECK(receive<bool>(0s) == true);
  });
}

TEST_CASE("each process has its own exception state") {
  run_on_each([] {
    constexpr int crowd = 50;
    for (int index = 0; index < crowd; ++index) {
      spawn([index] {
        bool intact = std::uncaught_exceptions() == 0 && !std::current_exception();
        try {
          const OnDestruction waits_while_unwinding{[&] {
            sleep_for(100us);
            intact &= std::uncaught_exceptions() == 1;
          }};
          throw std::runtime_error{std::to_string(index)};
        } catch (const std::exception&) {
          for (int round = 0; round < 10; ++round) sleep_for(50us);
          intact &= std::uncaught_exceptions() == 0;
          intact &= Reason::error(std::current_exception()).what() == std::to_string(index);
        }
        send(parent(), intact);
      });
    }
    for (int index = 0; index < crowd; ++index) CHECK(receive<bool>());
  });
}

TEST_CASE("a rounding mode stays with the process that set it") {
  run_on_each([] {
    for (int count = 0; count < 20; ++count) {
      outcome_of([] {
        send(parent(), std::fegetround());
        std::fesetround(FE_UPWARD);
        yield();
        send(parent(), std::fegetround());
      });
      CHECK(receive<int>() == FE_TONEAREST);
      CHECK(receive<int>() == FE_UPWARD);
      CHECK(std::fegetround() == FE_TONEAREST);
    }
  });
}

TEST_CASE("a pinned process has a thread to itself, which ends with it") {
  run_on_each([] {
    std::atomic<bool> thread_ended = false;
    const auto [pid, ref] = spawn_monitor({.pinned = true}, [&] {
      static thread_local const OnDestruction at_thread_exit{[&] { thread_ended = true; }};
      for (;;) {
        send(parent(), thread_id());
        spawn([root = parent()] { send(root, std::pair{thread_id(), 0}); });
        sleep_for(100us);
        receive<Go>();
      }
    });
    const long own = receive<long>();
    for (int round = 0; round < 50; ++round) {
      send(pid, Go{});
      CHECK(receive<long>() == own);
      CHECK(receive<std::pair<long, int>>().first != own);
      CHECK(thread_id() != own);
    }
    kill(pid);
    CHECK(await_down(ref) == Kind::killed);
    CHECK(eventually([&] { return thread_ended.load(); }));
  });
}

TEST_CASE("a million parked processes take at most 5.2 KiB each") {
  if (instrumented || run_program("faults has_guard_markers").status != 0)
    return skip("needs Linux 6.13 and no sanitizer");
  constexpr long crowd = 1'000'000;
  const long before = tools::memory_in_use();
  run({.workers = 2}, [&] {
    for (long count = 0; count < crowd; ++count) {
      spawn([] {
        send(parent(), Ready{});
        receive<Go>();
      });
    }
    for (long count = 0; count < crowd; ++count) receive<Ready>();
    CHECK((tools::memory_in_use() - before) / crowd <= 5324);
  });
  CHECK((tools::memory_in_use() - before) / crowd <= 500);  // Their records stay, for the next runtime.
}

}  // namespace
}  // namespace test
