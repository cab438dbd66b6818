#include <future>
#include <memory>

#include "harness.hpp"

namespace test {
namespace {

// Occupies a pool thread until `gate` opens.
MonitoredPid spawn_held_job(const std::shared_future<void>& gate) {
  return spawn_monitor([gate] {
    blocking([&, root = parent()] {
      send(root, Ready{});
      gate.wait();
    });
  });
}

TEST_CASE("blocking returns the job's result or rethrows, and the job is on an ordinary thread") {
  run_on_each([] {
    int target = 0;
    CHECK(*blocking([held = std::make_unique<int>(4)]() mutable { return std::move(held); }) == 4);
    CHECK(&blocking([&]() -> int& { return target; }) == &target);
    CHECK_THROWS_AS(blocking([] { throw std::out_of_range{"far"}; }), std::out_of_range);
    CHECK_THROWS_WITH(blocking(self), Contains("outside a process"));
  });
}

TEST_CASE("jobs run side by side, up to the size of the pool") {
  run_on_each(
      [](Record&) {
        std::promise<void> gate;
        const std::shared_future<void> opened = gate.get_future();
        for (int count = 0; count < 5; ++count) spawn_held_job(opened);
        for (int count = 0; count < 3; ++count) receive<Ready>();
        CHECK_FALSE(receive<Ready>(10ms));
        gate.set_value();
        for (int count = 0; count < 5; ++count) CHECK(receive<Down>().reason == Kind::normal);
      },
      {.blocking_threads = 3});
}

TEST_CASE("a kill withdraws a queued job, but waits for one that has started") {
  run_on_each(
      [](Record&) {
        std::promise<void> gate;
        const std::shared_future<void> opened = gate.get_future();
        const MonitoredPid started = spawn_held_job(opened);
        receive<Ready>();
        const MonitoredPid queued = spawn_held_job(opened);
        sleep_for(1ms);
        kill(started.pid);
        kill(queued.pid);
        CHECK(await_down(queued.ref) == Kind::killed);
        CHECK_FALSE(receive<Down>(5ms));
        gate.set_value();
        CHECK(await_down(started.ref) == Kind::killed);
        blocking([] {});
        CHECK(mailbox_is_empty());
      },
      {.blocking_threads = 1});
}

}  // namespace
}  // namespace test
