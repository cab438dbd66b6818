#include <errand/testing.hpp>
#include <future>
#include <set>
#include <sstream>
#include <unordered_set>

#include "harness.hpp"

namespace test {

// Outside the unnamed namespace, to keep their names short.
struct Job {
  int number;
};
struct Sum {
  using reply_type = int;
};

namespace {

const SimulationOptions quiet{.trace = nullptr, .runtime = {.log_level = LogLevel::off}};

void passes_every_seed(const std::function<bool()>& body, const SimulationOptions& options = {}) {
  const std::optional<Failure> failure = explore(instrumented ? 50 : 500, options, body);
  INFO((failure ? *failure : Failure{}));
  CHECK(!failure);
}

std::string deadlock_of(const std::function<void()>& body, const SimulationOptions& options = quiet) {
  try {
    simulate(1, options, body);
  } catch (const Deadlock& deadlock) {
    return deadlock.what();
  }
  return "no deadlock";
}

std::string at_line(unsigned line) { return std::string{"simulate_test.cpp:"}.append(std::to_string(line)); }

// Touches most of what could make two runs differ: kills, jitter, pids in hashed containers, refs, links and timers.
void busy_service() {
  const Name adder{"adder"};
  const Name workers{"workers"};
  const auto add = [](int& sum, Job job) { sum += job.number; };
  const auto tell = [](int& sum, Call<Sum> request) { request.reply(sum); };
  const auto work = [adder](Job job) {
    sleep_for(job.number * 1ms);
    job.number == 3 ? quit(Reason::error(to_string(make_ref()))) : void(send(adder, job));
  };
  const Supervisor tree =
      supervise({.max_restarts = 10}, {child("adder", server(0, add, tell)).named(adder).backoff(1ms, 1s),
                                       pool("workers", workers, 2, server(0, work))});
  std::unordered_set<Pid> listeners;
  for (int count = 0; count < 4; ++count) listeners.insert(spawn_link([] { receive<Job>(2ms); }));
  for (const Pid listener : listeners) send_after(listener, 2ms, Job{0});
  for (int number = 1; number <= 4; ++number) send(workers, Job{number});
  sleep_for(1s);
  send_request(adder, Sum{});
  receive<Answer<Sum>>();
}

std::string trace_of(std::uint64_t seed) {
  std::ostringstream trace;
  simulate(seed, {.kills = 2, .trace = &trace, .trace_all = true, .runtime = {.log_level = LogLevel::off}},
           busy_service);
  return trace.str();
}

TEST_CASE("one seed gives one trace, whatever ran before, on any thread, and with any compiler") {
  const std::string recorded = read_test_file("expected/busy_service.trace");
  CHECK(trace_of(7) == recorded);
  run([] {
    for (int count = 0; count < 100; ++count) monitor(spawn([] {}));
  });
  std::set<std::string> traces;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    auto elsewhere = std::async(std::launch::async, trace_of, seed);
    CHECK(*traces.insert(trace_of(seed)).first == elsewhere.get());
  }
  CHECK(traces.size() == 20);
  CHECK(trace_of(7) == recorded);
}

TEST_CASE("simulate returns the result or throws as run does, on the calling thread") {
  const std::thread::id own = std::this_thread::get_id();
  CHECK(simulate(1, [] { return blocking([] { return std::this_thread::get_id(); }); }) == own);
  CHECK(simulate(1, [] {
          spawn({.pinned = true}, [] { send(parent(), std::this_thread::get_id()); });
          return receive<std::thread::id>();
        }) == own);
  CHECK_THROWS_WITH(simulate(1, quiet, [] { blocking([] { throw std::runtime_error{"job"}; }); }), "job");
  CHECK_THROWS_AS(simulate(1, quiet, [] { kill(self()), yield(); }), ExitError);

  bool destroyed = false;
  simulate(1, [&] { spawn([guard = OnDestruction{[&] { destroyed = true; }}] { idle(); }); });
  CHECK(destroyed);
}

TEST_CASE("a day of timers passes in virtual time, and each tick is exact") {
  simulate(1, [] {
    const auto start = now();
    send_every(self(), 1s, Go{});
    long off_time = 0;
    for (int tick = 1; tick <= 86'400; ++tick) off_time += (receive<Go>(), now() - start != tick * 1s) ? 1 : 0;
    CHECK(off_time == 0);
    CHECK(now() - start == 24h);
  });
}

TEST_CASE("time moves on for a process that is always busy") {
  simulate(1, [] {
    const auto end = now() + 20ms;
    const Pid counter = spawn([end] {
      while (receive([](Go) { return send(self(), Go{}); }, deadline(end, [] { return false; }))) {
      }
    });
    send(counter, Go{});
    await_down(monitor(counter));
    CHECK(now() >= end);
    CHECK(now() < end + 1ms);
  });
  if (instrumented) return;
  simulate(1, [] {
    const Stopwatch watch;
    spawn([] {
      while (!receive<Go>(0s)) {
      }
    });
    sleep_for(1min);
    CHECK(watch.elapsed() / 1s == 60);
  });
}

TEST_CASE("under simulation each sender's messages keep their order, by pid or by name, across restarts") {
  passes_every_seed(
      [] {
        bool in_order = true;
        std::array<int, 2> last{};
        const auto note = [&](std::pair<int, int> next) {
          in_order &= std::exchange(last.at(next.first), next.second) < next.second;
        };
        const Name name{"sink"};
        const Supervisor tree = supervise({}, {child("sink", server(0, note)).named(name).keep_mailbox()});
        Scope senders;
        for (const int sender : {0, 1}) {
          senders.spawn([&, sender] {
            for (int number = 1; number <= 10; ++number, yield()) send(name, std::pair{sender, number});
          });
        }
        senders.join();
        sleep_for(1s);
        return in_order && last == std::array{10, 10};
      },
      {.kills = 2});
}

TEST_CASE("under simulation no reply, exit or join overtakes what its process sent") {
  const auto has_mail = [] { return receive<Go>(0s).has_value(); };
  const auto greet = [] { send(parent(), Go{}); };
  passes_every_seed([&] {
    return call(spawn(server(0, [&](Call<Sum> request) { greet(), request.reply(1); })), Sum{}) == 1 && has_mail();
  });
  passes_every_seed([&] { return await_down(spawn_monitor(greet).ref), has_mail(); });
  passes_every_seed([&] {
    const Pid child = spawn(greet);
    yield();
    return await_down(monitor(child)), has_mail();
  });
  passes_every_seed([&] {
    for (const Pid child = spawn(greet); alive(child);) yield();
    return has_mail();
  });
  passes_every_seed([&] {
    Scope scope;
    scope.spawn(greet);
    scope.join();
    return has_mail();
  });
  passes_every_seed([&] {
    trap_exits(true);
    const Pid child = spawn_link([] {});
    yield();
    unlink(child);
    receive<Exit>(0s);
    return !receive<Exit>(1s);
  });
  passes_every_seed([&] { return send(self(), Go{}) && has_mail(); });
}

TEST_CASE("under simulation no fatal signal or timer overtakes the messages sent before it") {
  const auto signal = GENERATE(
      as<void (*)(Pid)>{}, errand::kill, [](Pid pid) { send_exit(pid, Reason::shutdown()); },
      [](Pid pid) { link(pid), quit(Reason::shutdown()); });
  passes_every_seed([&] {
    bool had_it = false;
    const auto [victim, ref] = spawn_monitor([&] {
      const OnDestruction drain{[&] { had_it = receive<Go>(0s).has_value(); }};
      idle();
    });
    spawn([signal, to = victim] { send(to, Go{}), signal(to); });
    return await_down(ref), had_it;
  });
  passes_every_seed([] {
    const Probe probe;
    send(probe.pid(), 1), send_after(probe.pid(), 0s, 2);
    return probe.expect<int>() == 1;
  });
}

TEST_CASE("under simulation a probe sees children start in order and stop in reverse") {
  passes_every_seed([] {
    const Probe probe;
    const auto reporting = [to = probe.pid()](char name) {
      send(to, name);
      const OnDestruction farewell{[&] { send(to, name); }};
      ready();
      idle();
    };
    supervise({}, {child("a", reporting, 'a').await_ready(1s), child("b", reporting, 'b').await_ready(1s)}).stop();
    std::string order;
    while (order.size() < 4) order += probe.expect<char>(0s);
    return order == "abba";
  });
}

TEST_CASE("a simulated blocking job has a stack like a thread's, and may call") {
  const auto job = [](Pid server) {
    std::array<char, 2'000'000> large;
    asm volatile("" : : "r"(large.data()) : "memory");
    return call(server, Sum{});
  };
  passes_every_seed([&] {
    const Pid one = spawn(server(0, [](Call<Sum> request) { request.reply(1); }));
    spawn([&job, one] { send(parent(), blocking([&] { return job(one); })); });
    return blocking([&] { return job(one); }) + receive<int>() == 2;
  });
}

TEST_CASE("under simulation send still says whether there was room, and a stopping pool finishes what it accepted") {
  passes_every_seed([] {
    const Pid full = spawn({.capacity = 2}, idle);
    return send(full, 1) && send(full, 2) && !send(full, 3);
  });
  passes_every_seed([] {
    int done = 0;
    const Name name{"pool"};
    Supervisor tree = supervise({}, {pool("pool", name, 2, server(0, [&](Job) { ++done; }))});
    for (int number = 0; number < 5; ++number) send(name, Job{number});
    tree.stop();
    return done == 5;
  });
}

TEST_CASE("a deadlock names each process, its line, what it waits for and what it has queued") {
  constexpr unsigned line = __LINE__;
  const std::string report = deadlock_of([] {
    const Pid picky = spawn({.label = "picky\nfake line"}, [] { receive([](Go) {}, [](Ready) {}); });
    spawn({.label = "sleeper"}, [] { sleep_for(for_ever); });
    spawn({.label = "service"}, server(0, [](Job) {}));
    spawn({.label = "pusher"}, [full = spawn({.capacity = 1}, idle)] { send(full, 1), send_wait(full, 2, for_ever); });
    send(picky, Job{1}), send(picky, Job{2});
    call(picky, Sum{}, for_ever);
  });
  CHECK_THAT(report, Contains("deadlock") && Contains(at_line(line + 7) + " for the reply to errand::Call<test::Sum>"));
  CHECK_THAT(report, Contains("  process <sim.2> \"picky\\nfake line\", which waits in receive at "));
  CHECK_THAT(report, Contains(at_line(line + 2) +
                              " for test::Go or test::Ready; queued: 1 errand::Call<test::Sum>, 2 test::Job"));
  CHECK_THAT(report, Contains(at_line(line + 3) + '\n') && Contains(at_line(line + 5) + '\n'));
  CHECK_THAT(report, Contains(at_line(line + 4) + " for test::Job\n"));
}

template <std::size_t... Number>
void receive_any_of(std::index_sequence<Number...> /*numbers*/) {
  receive([](std::integral_constant<std::size_t, Number>) {}...);
}

TEST_CASE("a receive of up to 24 clauses knows its line, and a longer one still works") {
  CHECK_THAT(deadlock_of([] { receive_any_of(std::make_index_sequence<24>{}); }), Contains("simulate_test.cpp"));
  CHECK_THAT(deadlock_of([] { receive_any_of(std::make_index_sequence<25>{}); }), Contains("in receive for std::"));
}

TEST_CASE("a run that never ends is a Deadlock at max_steps, or at the end of time") {
  SimulationOptions limited = quiet;
  limited.max_steps = 1000;
  const auto tick_for_ever = [](auto period) {
    return [period] {
      send_every(spawn(server(0, [](Go) {})), period, Go{});
      receive<Ready>();
    };
  };
  CHECK_THAT(deadlock_of(tick_for_ever(1s), limited), Contains("max_steps = 1000") && Contains("for test::Ready"));
  const auto keep_sleeping = [] {
    for (;;) sleep_for(1s);
  };
  CHECK_THAT(deadlock_of(keep_sleeping, limited), Contains("last waited at ") && Contains("simulate_test.cpp"));
  CHECK_THAT(deadlock_of(tick_for_ever(std::chrono::years{1})), Contains("nothing can run"));
}

void wait_uninterruptibly() {
  const Uninterruptible guard;
  receive<Go>();
}

TEST_CASE("a process that cannot be stopped is reported, and keeps no name, membership or room") {
  const Name name{"stubborn"};
  const Group group;
  const Quota quota{1};
  const std::string report = deadlock_of([&] {
    const Pid stubborn = spawn({.label = "stubborn", .quota = quota}, wait_uninterruptibly);
    register_name(name, stubborn), group.join(stubborn), send(stubborn, 1);
  });
  CHECK_THAT(report, Contains("cannot be stopped") && Contains("\"stubborn\"") && Contains("uninterruptibly"));
  CHECK(group.size() == 0);
  CHECK(quota.used() == 0);
  CHECK(!whereis(name));
}

TEST_CASE("a scope or supervisor that waits for such a process is a deadlock, and frees its names for threads") {
  CHECK_THAT(deadlock_of([] { Scope{}.spawn(wait_uninterruptibly); }),
             Contains("nothing can run") && Contains("in a Scope"));
  const Name name{"stubborn child"};
  CHECK_THAT(deadlock_of([&] { supervise({}, {child("a", wait_uninterruptibly).named(name)}).stop(); }),
             Contains("nothing can run"));
  CHECK(!send(name, 1));
}

TEST_CASE("a simulation that uses a real process or the real clock is refused, and disturbs neither") {
  const Probe outside;
  const Timer timer = send_after(outside.pid(), 1h, Go{});
  CHECK_THROWS_WITH(simulate(1, quiet, [&] { send(outside.pid(), 1); }), Contains("Pid of a process outside"));
  CHECK_THROWS_WITH(simulate(1, quiet, [&] { outside.expect<int>(); }), Contains("Pid of a process outside"));
  CHECK_NOTHROW(outside.expect_none(0s));
  CHECK(timer.cancel());
  CHECK_THROWS_WITH(simulate(1, quiet, [] { receive<Go>(std::chrono::steady_clock::now() + 10s); }),
                    Contains("errand::now()"));

  const Pid ended = run([] { return self(); });
  CHECK(!simulate(1, [&] { return send(ended, 1); }));
}

TEST_CASE("a failed run prints its last events, and one that passes prints nothing") {
  std::ostringstream out;
  simulate(1, {.trace = &out}, [] { send(self(), Go{}); });
  CHECK(out.str().empty());

  const auto fail = [] {
    for (int count = 0; count < 2000; ++count) send(self(), Go{}), receive<Go>();
    sleep_for(1500ms);
    throw std::runtime_error{"two\nlines"};
  };
  CHECK_THROWS_AS(simulate(9, {.trace = &out}, fail), std::runtime_error);
  CHECK_THAT(out.str(), Contains("(after 3001 earlier events)") && Contains("root <sim.1> receives test::Go\n") &&
                            Contains("1.500000  root <sim.1> exits: error: std::runtime_error: two\\nlines\n") &&
                            Contains("seed 9 fails: two"));
}

TEST_CASE("kills hit only supervised children that have started, and no more than asked") {
  std::set<std::size_t> restarts_seen;
  passes_every_seed(
      [&] {
        const Pid bystander = spawn(idle);
        const Supervisor tree = supervise({}, {child("a", idle), child("b", server([] { yield(); }, [](Go) {}))});
        for (int count = 0; count < 200; ++count) yield();
        const std::vector<ChildInfo> children = tree.children();
        restarts_seen.insert(children[0].restarts + children[1].restarts);
        return alive(bystander);
      },
      {.kills = 2});
  CHECK(restarts_seen == std::set<std::size_t>{0, 1, 2});
}

TEST_CASE("kills strike while every process sleeps, but not while a tree starts") {
  CHECK(explore(100, {.kills = 1}, [] {
    const Stopwatch watch;
    bool struck_in_between = false;
    const auto note_time = [&] { struck_in_between |= watch.elapsed() > 1s && watch.elapsed() < 9s, idle(); };
    const Supervisor tree = supervise({}, {child("a", note_time)});
    sleep_for(10s);
    return !struck_in_between;
  }));
  passes_every_seed(
      [] {
        const Name store{"store"};
        const auto serve = server(0, [](Call<Sum> request) { request.reply(1); });
        const auto user = server([store] { return call(store, Sum{}); }, [](Go) {});
        return alive(
            supervise({}, {child("store", serve).named(store), supervisor("users", {}, {child("user", user)})}).pid());
      },
      {.kills = 1});
}

TEST_CASE("a million messages ahead of a call do not make it time out") {
  CHECK(simulate(1, [] {
          const Pid busy = spawn(server(
              0, [](Go) {}, [](Call<Sum> request) { request.reply(1); }));
          for (long count = scaled(1'000'000); count > 0; --count) send(busy, Go{});
          return call(busy, Sum{});
        }) == 1);
}

TEST_CASE("explore stops at the first seed that fails, and passes on the runtime's options") {
  int runs = 0;
  const std::optional<Failure> failure = explore(10, [&] {
    if (++runs == 4)
      throw 4;  // NOLINT(misc-throw-by-value-catch-by-reference): as a test framework's may not be a std::exception.
  });
  REQUIRE(failure);
  CHECK(failure->seed == 4);
  CHECK(runs == 4);
  CHECK_THAT(failure->what, Contains("int"));
  CHECK(explore(1, [] { return quit(), true; }));
  CHECK(explore(1, [] { return quit(), 1; }));
  CHECK_THROWS_AS(explore(1, {.kills = 10'001}, [] {}), std::invalid_argument);
  CHECK_THAT(explore(1, {.runtime = {.max_processes = 1}}, [] { spawn(idle); })->what, Contains("max_processes = 1"));
}

TEST_CASE("a simulated Pid or Timer reaches nobody outside its run") {
  const auto [pid, timer] = simulate(1, [] { return std::pair{self(), send_after(self(), 1s, Go{})}; });
  CHECK(!send(pid, Go{}));
  CHECK(!timer.cancel());
  simulate(1, [kept = pid] {
    CHECK(to_string(kept) == to_string(self()));
    CHECK(kept != self());
    CHECK(!send(kept, Go{}));
    CHECK(!std::async(std::launch::async, [own = self()] { return send(own, Go{}); }).get());
  });
}

TEST_CASE("simulations and runtimes do not nest, and say so") {
  run([] { CHECK_THROWS_WITH(simulate(1, [] {}), Contains("errand::simulate")); });
  simulate(1, [] {
    CHECK_THROWS_WITH(explore(1, [] {}), Contains("errand::explore"));
    CHECK_THROWS_WITH(run([] {}), Contains("cannot start a Runtime"));
  });
  CHECK_THROWS_AS(explore(-1, [] {}), std::invalid_argument);
}

}  // namespace
}  // namespace test
