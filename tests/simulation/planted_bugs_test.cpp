// Each program has a bug that `fixed` takes out. explore() must find the bug, and find nothing once it is fixed.

#include <errand/testing.hpp>

#include "harness.hpp"

namespace test {
namespace {

struct Read {
  using reply_type = int;
};
struct Write {
  int value;
  using reply_type = void;
};
struct Increase {
  int amount;
  using reply_type = void;
};

auto cell(int first) {
  return server(
      first, [](int& value, Call<Read> read) { read.reply(value); },
      [](int& value, Call<Write> write) { value = write->value, write.reply(); },
      [](int& value, Call<Increase> add) { value += add->amount, add.reply(); },
      [](int& value, int next) { value = next; });
}

void side_by_side(const std::function<void(int)>& body) {
  Scope scope;
  for (const int index : {0, 1}) scope.spawn(body, index);
  scope.join();
}

bool lost_update(bool fixed) {
  const Pid counter = spawn(cell(0));
  side_by_side([&](int) { fixed ? call(counter, Increase{1}) : call(counter, Write{call(counter, Read{}) + 1}); });
  return call(counter, Read{}) == 2;
}

// The work takes exactly as long as its alarm, which may ring just as it is called off and then end the next wait.
bool stale_timeout(bool fixed) {
  struct TimedOut {
    Pid alarm;
  };
  const auto finishes_in_time = [&](auto work) {
    const Pid alarm = spawn([] { sleep_for(1s), send(parent(), TimedOut{self()}); });
    const Ref ref = spawn_monitor([work] { sleep_for(work); }).ref;
    const auto counts = [&](const TimedOut& timeout) { return !fixed || timeout.alarm == alarm; };
    const bool done = receive([](const Down&) { return true; }, when(counts, [](TimedOut) { return false; }));
    demonitor(ref);
    kill(alarm);
    return done;
  };
  finishes_in_time(1s);
  return finishes_in_time(1ms);
}

// Each server asks the other when it is told to refresh.
bool call_cycle(bool fixed) {
  const auto peer =
      server([] {}, [](Call<Read> read) { read.reply(1); },
             [fixed, owner = self()](Pid other) {
               fixed ? void(send_request(other, Read{})) : void(send(owner, call(other, Read{}, for_ever)));
             },
             [owner = self()](const Answer<Read>& answer) { send(owner, answer.get()); });
  const Pid one = spawn(peer);
  const Pid other = spawn(peer);
  send(one, other);
  send(other, one);
  return receive<int>() + receive<int>() == 2;
}

bool start_order(bool fixed) {
  const Name db{"db"};
  const auto database = [db] {
    blocking([] {});  // It opens its files.
    register_name(db, self());
    ready();
    idle();
  };
  const auto client = [db, owner = self()] {
    send(owner, whereis(db).has_value());
    idle();
  };
  ChildSpec first = child("db", database);
  if (fixed) first.await_ready(1s);
  const Supervisor tree = supervise({}, {first, child("client", client)});
  return receive<bool>();
}

bool crash_between_two_sends(bool fixed) {
  const Pid from = spawn(cell(10));
  const Pid to = spawn(cell(0));
  const auto clerk = server([] {},
                            [=](int amount) {
                              std::optional<Uninterruptible> guard;
                              if (fixed) guard.emplace();
                              call(from, Increase{-amount});
                              call(to, Increase{amount});
                            });
  const Name name{"clerk"};
  const Supervisor tree = supervise({}, {child("clerk", clerk).named(name)});
  for (int count = 0; count < 3; ++count) send(name, 1);
  sleep_for(1s);
  return call(from, Read{}) + call(to, Read{}) == 10;
}

bool effect_overtakes_cause(bool fixed) {
  const Pid store = spawn(cell(0));
  const Pid reader = spawn([store] {
    receive<Go>();
    send(parent(), call(store, Read{}));
  });
  fixed ? call(store, Write{7}) : void(send(store, 7));
  send(reader, Go{});
  return receive<int>() == 7;
}

bool late_subscriber(bool fixed) {
  const Group group;
  const Pid listener = spawn([group] {
    group.join(self());
    send(parent(), receive<int>());
  });
  if (fixed) group.join(listener);
  call(spawn(cell(0)), Read{});
  group.publish(1);
  return receive<int>() == 1;
}

bool check_then_register(bool fixed) {
  const Name name{"cache"};
  side_by_side([&](int) {
    if (whereis(name)) return;
    const Pid cache = spawn(cell(0));
    call(cache, Write{1});
    if (!fixed || !whereis(name)) register_name(name, cache);
  });
  return call(name, Read{}) == 1;
}

bool replies_taken_in_order_of_asking(bool fixed) {
  for (const int part : {0, 1}) spawn([part] { send(parent(), std::pair{part, 10 + part}); });
  const auto is_next = [&](const std::pair<int, int>& reply) { return !fixed || reply.first == 0; };
  return receive(when(is_next, [](std::pair<int, int> reply) { return reply.second == 10; }));
}

bool locks_in_opposite_orders(bool fixed) {
  const auto lock = [] {
    for (;; receive<Go>()) receive<Call<Read>>().reply(0);
  };
  const std::array locks{spawn(lock), spawn(lock)};
  side_by_side([&](int index) {
    for (const int which : {0, 1}) call(locks.at(fixed ? which : which ^ index), Read{}, for_ever);
    for (const Pid held : locks) send(held, Go{});
  });
  return true;
}

bool pid_kept_across_a_restart(bool fixed) {
  const Name name{"store"};
  const Supervisor tree = supervise({}, {child("store", cell(1)).named(name)});
  const Pid first = whereis(name).value_or(Pid{});
  for (int count = 0; count < 5; ++count) yield();
  const auto answers = [&] {
    try {
      return (fixed ? call(name, Read{}) : call(first, Read{})) == 1;
    } catch (const CallError&) {
      return false;
    }
  };
  if (answers()) return true;
  return answers();  // By now it has been restarted.
}

bool stop_overtakes_jobs(bool fixed) {
  const Pid worker = spawn([] {
    int done = 0;
    while (receive([&](int) { return ++done > 0; }, [](Go) { return false; })) {
    }
    send(parent(), done);
  });
  Scope scope;
  scope.spawn([&] {
    send(worker, 1);
    if (fixed) send(worker, Go{});
  });
  scope.join();
  if (!fixed) send(worker, Go{});
  return receive<int>() == 1;
}

struct Planted {
  const char* name;
  bool (*program)(bool fixed);
  const char* symptom = "returned false";
  unsigned kills = 0;
};

TEST_CASE("explore finds each planted bug within 1,000 seeds, its seed replays it, and the fixed program passes") {
  const Planted bug = GENERATE(values<Planted>({
      {"lost update", lost_update},
      {"stale timeout", stale_timeout},
      {"call cycle", call_cycle, "deadlock"},
      {"start order", start_order},
      {"crash between two sends", crash_between_two_sends, "returned false", 1},
      {"effect overtakes cause", effect_overtakes_cause},
      {"late subscriber", late_subscriber, "deadlock"},
      {"check, then register", check_then_register, "is taken"},
      {"replies taken in order of asking", replies_taken_in_order_of_asking},
      {"locks in opposite orders", locks_in_opposite_orders, "deadlock"},
      {"pid kept across a restart", pid_kept_across_a_restart, "returned false", 1},
      {"stop overtakes jobs", stop_overtakes_jobs},
  }));
  CAPTURE(bug.name);
  std::ostringstream replay;
  const SimulationOptions options{.kills = bug.kills, .trace = &replay, .runtime = {.log_level = LogLevel::off}};

  const std::optional<Failure> failure = explore(1000, options, [&] { return bug.program(false); });
  REQUIRE(failure);
  CAPTURE(*failure);
  CHECK_THAT(failure->what, Contains(bug.symptom));

  SimulationOptions traced = options;
  traced.trace_all = true;
  bool passed = false;
  try {
    passed = simulate(failure->seed, traced, [&] { return bug.program(false); });
  } catch (const std::exception& error) {
    CHECK(error.what() == failure->what);
  }
  CHECK(!passed);
  CHECK(replay.str() == failure->trace);

  const std::optional<Failure> false_alarm =
      explore(instrumented ? 100 : 1000, options, [&] { return bug.program(true); });
  INFO((false_alarm ? *false_alarm : Failure{}));
  CHECK(!false_alarm);
}

}  // namespace
}  // namespace test
