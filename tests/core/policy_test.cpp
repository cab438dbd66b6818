// The scheduler's rules of thumb, fed with made-up histories.

#include "harness.hpp"
#include "scheduler/run_queue.hpp"
#include "scheduler/steal_policy.hpp"
#include "support/patience.hpp"

namespace test {
namespace {

using detail::Patience;
using detail::StealPolicy;

struct BareTask final : detail::Task {
  void run() noexcept override {}
  void fail_to_run(const char* /*why*/) noexcept override {}
};

// How many of a thousand ticks it shares in, if that many tasks run in a tick with and without sharing.
int ticks_shared(StealPolicy& policy, std::uint64_t when_shared, std::uint64_t when_kept, std::uint64_t steals = 20) {
  int shared = 0;
  for (int tick = 0; tick < 1000; ++tick) {
    shared += policy.shares_short_tasks() ? 1 : 0;
    policy.note(policy.shares_short_tasks() ? StealPolicy::Tick{when_shared, steals} : StealPolicy::Tick{when_kept, 0});
  }
  return shared;
}

TEST_CASE("short tasks are shared only while more of them run that way") {
  StealPolicy policy;
  CHECK(ticks_shared(policy, 30'000, 20'000) > 950);
  CHECK(ticks_shared(policy, 5'000, 20'000) < 80);
  CHECK(ticks_shared(policy, 30'000, 20'000) > 920);
}

TEST_CASE("tasks that are long, or that stay where they were stolen to, are always shared") {
  StealPolicy policy;
  CHECK(ticks_shared(policy, 100, 200) == 1000);
  CHECK(ticks_shared(policy, 5'000, 20'000, 1) == 1000);
}

TEST_CASE("a thread whose spins are in vain seldom spins, until one pays") {
  Patience patience;
  int spins = 0;
  for (int wait = 0; wait < 10'000; ++wait) {
    spins += patience.is_spent() ? 0 : 1;
    patience.spin_until([] { return false; }, 0ns);
  }
  CHECK(spins < 50);

  int looks = 0;
  while (!patience.spin_until([&] { return ++looks % 3 == 0; }, 1h)) looks = 0;
  patience.spin_until([] { return false; }, 0ns);
  patience.spin_until([] { return false; }, 0ns);
  CHECK_FALSE(patience.is_spent());
}

TEST_CASE("promoting an old spawn does not put it ahead of the next woken task too") {
  std::array<BareTask, 20> senders;
  BareTask receiver;
  detail::RunQueue queue;
  for (BareTask& sender : senders) queue.push_fresh(sender);
  for (BareTask& sender : senders) {
    queue.promote_oldest_fresh();
    CHECK(queue.pop() == &sender);
    queue.push_woken(receiver);
    queue.promote_oldest_fresh();
    CHECK(queue.pop() == &receiver);
  }
}

TEST_CASE("lists that got no pick in one turn go first in the next") {
  BareTask listed;
  BareTask arrival;
  detail::RunQueue queue;
  queue.push_woken(listed);
  REQUIRE(queue.offer_next(arrival));
  queue.note_passing_over();
  CHECK(queue.pop() == &arrival);
  CHECK(queue.promote_if_passed_over());
  CHECK_FALSE(queue.offer_next(arrival));
  CHECK(queue.pop() == &listed);
}

}  // namespace
}  // namespace test
