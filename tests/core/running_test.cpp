#include <unistd.h>

#include <sched.h>

#include <filesystem>
#include <fstream>
#include <memory>

#include "common/process_status.hpp"
#include "harness.hpp"
#include "support/cpu_count.hpp"

namespace test {
namespace {

struct Twice {
  int value;
  using reply_type = int;
};

void doubler() {
  for (;;) receive([](Call<Twice> twice) { twice.reply(2 * twice->value); });
}

TEST_CASE("run returns the root's result, whatever its type") {
  for_each_worker_count([](const Options& options) {
    CHECK(run(options, [] { return 42; }) == 42);
    CHECK(*run(options, [held = std::make_unique<int>(7)]() mutable { return std::move(held); }) == 7);
    int target = 0;
    CHECK(&run(options, [&]() -> int& { return target; }) == &target);
  });
}

TEST_CASE("run rethrows the root's exception, and reports a signal as ExitError") {
  for_each_worker_count([](const Options& options) {
    CHECK_THROWS_AS(run(options, [] { throw std::out_of_range{"far"}; }), std::out_of_range);
    CHECK_NOTHROW(run(options, [] { quit(); }));
    CHECK_THROWS_AS(run(options, []() -> int { quit(); }), ExitError);
    CHECK_THROWS_WITH(run(options, [] { quit(Reason::error("enough")); }), Contains("enough"));
    CHECK_THROWS_WITH(run(options, [] { kill(self()); }), Contains("killed"));
    try {
      run(options, [] {
        spawn_link([] { throw std::out_of_range{"child"}; });
        idle();
      });
      FAIL("the root survived");
    } catch (const ExitError& error) {
      CHECK(error.reason().what() == "child");
      CHECK_THROWS_AS(std::rethrow_exception(error.reason().exception()), std::out_of_range);
    }
  });
}

TEST_CASE("run kills the remaining processes quietly, and what they spawn then never runs") {
  for_each_worker_count([](const Options& options) {
    Record record;
    std::atomic<int> unwound = 0;
    std::atomic<int> late_bodies_destroyed = 0;
    std::atomic<bool> late_body_ran = false;
    run(record.hooked(options), [&] {
      for (int index = 0; index < 20; ++index) {
        spawn_link([&] {
          trap_exits(true);
          const OnDestruction local{[&] {
            ++unwound;
            spawn([&, capture = OnDestruction{[&] { ++late_bodies_destroyed; }}] { late_body_ran = true; });
          }};
          idle();
        });
      }
    });
    CHECK(unwound == 20);
    CHECK(late_bodies_destroyed == 20);
    CHECK_FALSE(late_body_ran);
    CHECK(record.lines().empty());
  });
}

TEST_CASE("Runtime::run stops nothing, and ordinary threads may send, call and kill") {
  for_each_worker_count([](const Options& options) {
    Runtime runtime{options};
    const Pid server = runtime.run([] { return spawn(doubler); });
    CHECK(call(server, Twice{4}) == 8);
    CHECK(request(server, Twice{5}).get() == 10);
    CHECK(send(server, Go{}));
    CHECK(runtime.run([] { return parent(); }) == Pid{});
    kill(server);
    CHECK(eventually([&] { return !alive(server); }));
    CHECK_FALSE(send(server, Go{}));
    CHECK(call_error_of([&] { call(server, Twice{1}); }).kind() == CallError::down);
    CHECK(call_error_of([&] { call(runtime.spawn(idle), Twice{1}, 5ms); }).kind() == CallError::timeout);
  });
}

TEST_CASE("a call that needs a process names itself when made outside one") {
  const auto names = [](const char* call, const std::function<void()>& misuse) {
    CHECK_THROWS_AS(misuse(), std::logic_error);
    CHECK_THROWS_WITH(misuse(), Contains(std::string{"errand::"} + call + " was called outside a process"));
  };
  names("receive", [] { receive<int>(); });
  names("self", [] { self(); });
  names("parent", [] { parent(); });
  names("yield", [] { yield(); });
  names("sleep_for", [] { sleep_for(1ms); });
  names("sleep_until", [] { sleep_until(now()); });
  names("blocking", [] { blocking([] {}); });
  names("spawn", [] { spawn([] {}); });
  names("spawn_link", [] { spawn_link([] {}); });
  names("spawn_monitor", [] { spawn_monitor([] {}); });
  names("Scope", [] { const Scope scope; });
  names("link", [] { link(Pid{}); });
  names("unlink", [] { unlink(Pid{}); });
  names("trap_exits", [] { trap_exits(true); });
  names("send_exit", [] { send_exit(Pid{}, Reason::shutdown()); });
  names("quit", [] { quit(); });
  names("monitor", [] { monitor(Pid{}); });
  names("demonitor", [] { demonitor(Ref{}); });
  names("send_request", [] { send_request(Pid{}, Twice{}); });
}

TEST_CASE("an option out of range is refused by name") {
  CHECK_THROWS_WITH(Runtime{{.stack_size = 100}}, Contains("Options::stack_size is 100"));
  CHECK_THROWS_WITH(Runtime{{.stack_size = ~std::size_t{0}}}, Contains("Options::stack_size"));
  CHECK_THROWS_WITH(Runtime{{.workers = ~0U}}, Contains("Options::workers"));
  CHECK_THROWS_WITH(Runtime{{.max_processes = 0}}, Contains("Options::max_processes"));
  CHECK_THROWS_AS(Runtime{{.blocking_threads = 0}}, std::invalid_argument);
  run_on_each([] {
    CHECK_THROWS_WITH(spawn({.stack_size = std::size_t{1} << 40}, [] {}), Contains("SpawnOptions::stack_size"));
    CHECK_THROWS_AS(spawn({.stack_size = 1}, [] {}), std::invalid_argument);
  });
}

TEST_CASE("processes of two runtimes talk to and watch each other") {
  for_each_worker_count([](const Options& options) {
    Runtime first{options};
    auto second = std::make_unique<Runtime>(options);
    const Pid server = second->spawn(doubler);
    first.run([&] {
      for (int value = 0; value < 1000; ++value) REQUIRE(call(server, Twice{value}) == 2 * value);
      const Ref ref = monitor(server);
      blocking([&] { second.reset(); });
      CHECK(await_down(ref) == Kind::killed);
    });
  });
}

TEST_CASE("ten thousand runtimes in turn, each stopped with work in flight, leave nothing behind") {
  std::atomic<long> bodies = 0;
  const auto churn = [&] {
    for (long count = 0; count < scaled(5'000); ++count) {
      run({.workers = std::array{1U, 2U, 8U}[count % 3]}, [&] {
        const auto counted = [&](void (*body)()) {
          ++bodies;
          return [body, capture = OnDestruction{[&] { --bodies; }}] { body(); };
        };
        spawn_link(counted([] { sleep_for(1h); }));
        spawn(counted([] { blocking([] { std::this_thread::yield(); }); }));
        spawn(counted([] {
          for (;;) await_down(spawn_monitor([] {}).ref);
        }));
        sleep_for(count % 2 * 20us);
      });
    }
  };
  churn();
  const long threads = tools::status_field("Threads");
  const long growth = growth_during(churn);
  CHECK(bodies == 0);
  CHECK(eventually([&] { return tools::status_field("Threads") <= threads; }));
  if (!instrumented) CHECK(growth < 4'000'000);
}

TEST_CASE("the default worker count follows the affinity mask") {
  unsigned workers = 0;
  std::jthread{[&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    workers = Runtime{}.workers();
  }}.join();
  CHECK(workers == 1);
}

TEST_CASE("the CPU quota is the tightest on the way up the cgroup tree") {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / ("errand-cgroup-" + std::to_string(getpid()));
  const OnDestruction cleanup{[&] { fs::remove_all(root); }};
  const auto write = [&](const char* path, const char* text) {
    fs::create_directories((root / path).parent_path());
    std::ofstream{root / path} << text;
  };
  CHECK_FALSE(detail::cgroup_cpu_quota(root));

  write("proc/self/cgroup", "0::/outer/inner\n");
  write("sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
  CHECK_FALSE(detail::cgroup_cpu_quota(root));
  write("sys/fs/cgroup/outer/cpu.max", "250000 100000\n");
  CHECK(detail::cgroup_cpu_quota(root) == 3U);

  write("proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/job\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
  CHECK(detail::cgroup_cpu_quota(root) == 1U);
}

}  // namespace
}  // namespace test
