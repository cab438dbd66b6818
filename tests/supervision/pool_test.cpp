#include <set>

#include "journal.hpp"

namespace test {
namespace {

struct Hold {};

// Keeps a worker busy until it gets Go.
void hold(Pid& root, Hold) {
  send(root, self());
  receive<Go>();
}

// Passes numbers on to `root`; a negative one crashes it.
auto worker(Pid root = self()) {
  return server(
      root, [](Pid& to, int number) { number < 0 ? throw std::domain_error{"poison"} : void(send(to, number)); }, hold);
}

TEST_CASE("no job waits while a worker is idle") {
  simulate_each([] {
    const Name jobs{"jobs"};
    const Supervisor tree = supervise({}, {pool("pool", jobs, 2, worker())});
    send(jobs, Hold{});
    const Pid busy = receive<Pid>();
    for (int number = 0; number < 10; ++number) send(jobs, number);
    for (int number = 0; number < 10; ++number) CHECK(receive<int>() == number);

    send(jobs, Hold{});
    const Pid other = receive<Pid>();
    send(jobs, 10);
    CHECK_FALSE(receive<int>(1h));
    send(busy, Go{});
    CHECK(receive<int>() == 10);
    send(other, Go{});
  });
}

TEST_CASE("sixty jobs, two of them poison, give 58 results and restart nothing but those workers") {
  run_on_each([](Record& record) {
    const Name jobs{"jobs"};
    Supervisor tree = supervise({.max_restarts = 0}, {pool("pool", jobs, 4, worker())});
    send(jobs, Hold{});
    const Pid bystander = receive<Pid>();
    for (int number = 0; number < 60; ++number) send(jobs, number % 30 == 7 ? -1 : number);
    std::set<int> results;
    while (results.size() < 58) results.insert(receive<int>());
    CHECK(alive(bystander));
    send(bystander, Go{});
    tree.stop();
    CHECK(mailbox_is_empty());
    CHECK(record.lines_with("poison; restarting that worker") == 2);
    CHECK(record.dead_letters().empty());
  });
}

TEST_CASE("on shutdown a pool refuses new jobs and finishes those it accepted") {
  simulate_each([] {
    const Name jobs{"jobs"};
    std::vector<int> done;
    const auto body = server(
        self(), [&](int number) { number % 10 == 5 ? throw std::domain_error{"poison"} : done.push_back(number); },
        hold);
    Supervisor tree = supervise({}, {pool("pool", jobs, 1, body).shutdown(for_ever)});
    send(jobs, Hold{});
    const Pid busy = receive<Pid>();
    int accepted = 0;
    Scope latecomer;
    latecomer.spawn([&] {
      for (; send(jobs, accepted); ++accepted) sleep_for(50us);
      send(busy, Go{});
    });
    sleep_for(1975us);
    tree.stop();
    std::vector<int> expected;
    for (int number = 0; number < 40; ++number) {
      if (number % 10 != 5) expected.push_back(number);
    }
    CHECK(done == expected);
    latecomer.join();
    CHECK(accepted == 40);
  });
}

TEST_CASE("a pool that cannot finish within its shutdown time is killed, workers and all") {
  simulate_each([](Record& record) {
    const Name jobs{"jobs"};
    Supervisor tree = supervise({}, {pool("pool", jobs, 1, worker()).shutdown(5ms)});
    send(jobs, Hold{});
    send(jobs, 1);
    const Pid busy = receive<Pid>();
    const Stopwatch clock;
    tree.stop();
    CHECK(clock.elapsed() == 5ms);
    CHECK_FALSE(alive(busy));
    CHECK(record.dropped(DropCause::dead) == 1);
  });
}

TEST_CASE("a pool's rules apply to what its workers throw") {
  run_on_each([] {
    trap_exits(true);
    const Name jobs{"jobs"};
    {
      const auto counter = server(0, [](int& seen, Pid to) { ++seen == 1 ? throw 1 : void(send(to, seen)); });
      const Supervisor tree = supervise({}, {pool("pool", jobs, 1, counter).on<int>(Directive::resume)});
      send(jobs, self());
      send(jobs, self());
      CHECK(receive<int>() == 2);
    }
    const Supervisor tree = supervise({}, {pool("pool", jobs, 2, worker()).on<std::domain_error>(Directive::escalate)});
    send(jobs, -1);
    CHECK(receive<Exit>().reason.what() == "poison");
  });
}

TEST_CASE("workers that keep ending without a job fail the pool, instead of restarting for ever") {
  run_on_each([] {
    trap_exits(true);
    const auto doomed = server([] { link(Pid{}); }, [](Go) {});
    try {
      const Supervisor tree = supervise({}, {pool("pool", Name{"jobs"}, 2, doomed)});
      CHECK_THAT(receive<Exit>().reason.what(), Contains("noproc"));
    } catch (const StartError& error) {
      CHECK(error.reason() == Kind::noproc);
    }
  });
}

TEST_CASE("a worker that is busy with a message of its own gets no job, and one that flushes its mailbox still does") {
  run_on_each([] {
    const Name jobs{"jobs"};
    const auto self_employed = server(
        self(), [](Go) { send(self(), Hold{}); },
        [](Pid& root, Hold) {
          send(root, self());
          receive<Ready>();
        },
        [](Pid& root, int number) { send(root, mailbox_is_empty() ? number : -1); });
    const Supervisor tree = supervise({}, {pool("pool", jobs, 2, self_employed)});
    send(jobs, Go{});
    const Pid busy = receive<Pid>();
    for (int number = 0; number < 10; ++number) send(jobs, number);
    for (int number = 0; number < 10; ++number) CHECK(receive<int>() == number);
    send(busy, Ready{});
  });
}

TEST_CASE("a job that a worker's guard has put off survives that worker") {
  run_on_each([] {
    const Name jobs{"jobs"};
    std::atomic<int> starts = 0;
    const auto picky = server([&] { return ++starts; },
                              when([](const int& start, Pid) { return start > 1; }, [](Pid to) { send(to, Ready{}); }),
                              [](Go) { throw std::runtime_error{"poison"}; });
    const Supervisor tree = supervise({}, {pool("pool", jobs, 1, picky)});
    send(jobs, self());
    send(jobs, Go{});
    CHECK(receive<Ready>(60s));
  });
}

TEST_CASE("a worker that cannot start fails the pool") {
  run_on_each([] {
    const auto broken = server([]() -> int { throw std::runtime_error{"no licence"}; }, [](Go) {});
    CHECK_THROWS_WITH(supervise({}, {pool("pool", Name{"jobs"}, 3, broken)}), Contains("no licence"));
  });
}

}  // namespace
}  // namespace test
