#include <errand/inspect.hpp>
#include <map>

#include "harness.hpp"

namespace test {
namespace {

using Counts = std::map<std::string, std::size_t>;
using Names = std::vector<std::string>;

struct Ask {
  using reply_type = int;
};

TEST_CASE("process_info says who a process is, where it waits and what it has queued") {
  simulate_each([] {
    const Name name{"ledger"};
    const auto body = [] { link(receive<Pid>()), receive([](Go) {}, [](double) {}); };
    constexpr unsigned line = __LINE__ - 1;
    const Supervisor tree = supervise({}, {child("books", body).named(name)});
    const Pid pid = *whereis(name);
    const Pid other = spawn(idle);
    send(pid, 1), send(pid, other), send_urgent(pid, 2), send(pid, "text"), send_after(pid, 1h, 3);
    sleep_for(1s);

    const ProcessInfo info = process_info(pid).value();
    CHECK(info.pid == pid);
    CHECK(info.label == "books");
    CHECK(info.name == "ledger");
    CHECK(info.supervisor == tree.pid());
    CHECK(info.links == std::vector{other});
    CHECK(info.state == ProcessState::waiting);
    CHECK(info.waits_in == WaitKind::receive);
    CHECK(info.waits_for == Names{"test::Go", "double"});
    CHECK(info.location.line() == line);
    CHECK(info.queued == 3);
    CHECK(info.queued_by_type.at("int") == 2);
    CHECK(info.messages == 4);

    CHECK(process_info(other)->parent == self());
    CHECK(!process_info(other)->supervisor);
    CHECK(!process_info(Pid{}));
    CHECK(processes().size() == 4);
    CHECK(std::ranges::is_sorted(processes(), {}, &ProcessInfo::pid));
  });
}

TEST_CASE("process_info tells running from runnable from waiting, and shows an exit that is put off") {
  simulate(1, [] {
    const Pid callee = spawn(idle);
    const Pid caller = spawn([=] {
      const Uninterruptible guard;
      call(callee, Ask{}, 1min);
    });
    CHECK(process_info(self())->state == ProcessState::running);
    CHECK(process_info(caller)->state == ProcessState::runnable);
    sleep_for(1s);
    kill(caller);
    sleep_for(1s);
    const ProcessInfo info = process_info(caller).value();
    CHECK(info.waits_in == WaitKind::call);
    CHECK_THAT(info.waits_for.at(0), Contains("Ask"));
    CHECK((info.exiting && info.uninterruptible));
    sleep_for(1min);
    CHECK(!process_info(caller));
  });
}

TEST_CASE("the length of a mailbox is right while its process runs, and after evictions and cancels") {
  run_on_each([] {
    for (int count = 0; count < 3000; ++count) send(self(), count);
    for (int count = 0; count < 1000; ++count) receive<int>();
    CHECK(process_info(self())->queued == 2000);

    const Pid bounded = spawn({.capacity = 10, .overflow = Overflow::drop_oldest}, [] { receive<Go>(); });
    for (int count = 0; count < 5000; ++count) {
      send(bounded, count);
      const Timer timer = send_after(bounded, 0s, count);
      if (count % 100 == 0) yield();
      send(bounded, count);
      timer.cancel();
    }
    ProcessInfo info;
    REQUIRE(eventually([&] { return (info = *process_info(bounded)).state == ProcessState::waiting; }));
    CHECK(info.queued == 9);
    CHECK(info.queued_by_type == Counts{{"int", 9}});
    CHECK(stats().timers == 0);
  });
}

TEST_CASE("stats counts processes, messages, drops by cause, crashes and timers exactly") {
  simulate_each([] {
    const Pid sink = spawn({.capacity = 2}, idle);
    for (int count = 0; count < 5; ++count) send(sink, count);
    const Pid picky = spawn(server(0, [](Go) {}));
    send(picky, 1), send(picky, 2);
    send_expiring(self(), 1ms, 1);
    const Pid crasher = spawn([] { throw std::runtime_error{"no"}; });
    send_after(self(), 1h, 1), send_after(picky, 1h, 1).cancel(), send_after(picky, 1ms, Go{});
    send_every(Name{"nobody"}, 1h, 1);
    sleep_for(1s);
    for (int count = 0; count < 4; ++count) send(crasher, count);

    const Stats seen = stats();
    CHECK(seen.processes == 3);
    CHECK(seen.spawned == 5);  // One holds the timers to names.
    CHECK(seen.messages == 6);
    CHECK(seen.drops.full == 3);
    CHECK(seen.drops.expired == 1);
    CHECK(seen.drops.unhandled == 2);
    CHECK(seen.drops.dead == 4);
    CHECK(seen.crashes == 1);
    CHECK(seen.timers == 2);
  });
}

TEST_CASE("stats counts restarts by supervisors and by pools") {
  simulate_each([] {
    const Name one{"one"};
    const Name many{"many"};
    const auto fragile = server(0, [](Go) { throw std::runtime_error{"no"}; });
    const Supervisor tree = supervise({}, {child("one", fragile).named(one), pool("many", many, 2, fragile)});
    send(one, Go{}), send(many, Go{}), send(many, Go{});
    sleep_for(1s);
    CHECK(stats().restarts == 3);
    CHECK(stats().crashes == 3);
  });
}

TEST_CASE("stats counts steals and busy time, and a thread's covers every runtime") {
  Runtime one{{.workers = 2}};
  const Runtime other{{.workers = 3}};
  one.run([] {
    std::atomic<bool> stolen = false;
    Scope scope;
    scope.spawn([&] { stolen = true; });
    spin_until(stolen);
    CHECK(eventually([] { return stats().steals > 0; }));
    const auto busy = [] { return stats().busy.at(0) + stats().busy.at(1); };
    while (busy() < 5ms) {
    }
    CHECK(stats().workers == 2);
  });
  CHECK(stats().workers == 5);
  CHECK(stats().spawned == 2);
}

TEST_CASE("snapshots are safe at full load, and no total ever falls") {
  for_each_worker_count([](const Options& options) {
    Runtime runtime{options};
    const Name name{"fragile"};
    runtime.spawn([=] {
      const auto fragile = server(0, [](int& count, const Call<Ask>& ask) {
        if (++count == 5) quit(Reason::error("worn out"));
        ask.reply(count);
      });
      const Supervisor tree = supervise({.max_restarts = 1'000'000}, {child("fragile", fragile).named(name)});
      for (Scope scope;; scope.join()) {
        for (int count = 0; count < 20; ++count) {
          scope.spawn({.label = "a label that is too long to be stored inline", .pinned = count == 0, .capacity = 3},
                      [=] {
                        link(parent());
                        send(self(), 1), send_urgent(self(), 2.0), send_after(self(), 10us, Go{});
                        send_request(name, Ask{});
                        receive<Go>(), receive<Answer<Ask>>();
                      });
        }
      }
    });
    Stats before;
    for (int looks = 0; looks < 200 || before.restarts < 100; ++looks) {
      for (const ProcessInfo& info : processes()) {
        if (info.queued > 100) FAIL(info.label << " has " << info.queued);
      }
      const Stats after = stats();
      REQUIRE((after.messages >= before.messages && after.spawned >= before.spawned && after.timers <= 200));
      before = after;
    }
  });
}

TEST_CASE("processes keep being spawned and ended while a million are looked at") {
  if (instrumented) return skip("it needs the full million");
  constexpr std::size_t many = 1'000'000;
  std::atomic<long> rounds = 0;
  Runtime runtime{{.workers = 1}};
  runtime.run([&] {
    for (std::size_t count = 0; count < many; ++count) spawn(server(0, [](Go) {}));
  });
  runtime.spawn([&rounds] {
    for (;; ++rounds) await_down(spawn_monitor([] {}).ref);
  });
  REQUIRE(eventually([&] { return rounds > 0; }));
  const long before = rounds;
  CHECK(processes().size() >= many);
  CHECK(stats().processes >= many);
  CHECK(rounds > before + 100);
}

TEST_CASE("a process that holds its worker for long is logged once, with its label") {
  run_on_each(
      [](Record& record) {
        const auto hog = [&] {
          for (int spell = 0; spell < 2; ++spell, yield()) {
            while (record.lines_with("\"hog\" has held its worker") == 0) std::this_thread::sleep_for(1ms);
            std::this_thread::sleep_for(60ms);
          }
        };
        CHECK(outcome_of(hog, {.label = "hog"}) == Kind::normal);
        CHECK(record.lines_with("\"hog\"") == 1);
      },
      {.long_hold = 20ms});
}

TEST_CASE("a mailbox that keeps growing is logged once, with its label, unless it is bounded or keeps up") {
  for_each_worker_count([](Options options) {
    Record record;
    options.long_mailbox = 5000;
    {
      Runtime runtime{record.hooked(options)};
      const Pid bounded = runtime.spawn({.label = "bounded", .capacity = 50'000}, idle);
      const Pid deaf = runtime.spawn({.label = "deaf"}, idle);
      runtime.run([] {
        for (int count = 0; count < 20'000; ++count) send(self(), count), receive<int>();
      });
      for (int count = 0; count < 20'000; ++count) send(bounded, count), send(deaf, count);
      CHECK(eventually([&] { return record.lines_with("\"deaf\" has grown to 5120 messages") == 1; }));
    }
    CHECK(record.lines_with("has grown") == 1);
  });
}

}  // namespace
}  // namespace test
