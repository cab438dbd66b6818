#include <unistd.h>

#include <memory>
#include <mutex>

#include "common/process_status.hpp"
#include "harness.hpp"

namespace test {
namespace {

struct Put {
  int amount;
};
struct Take {
  int amount;
  using reply_type = int;
};
struct Nap {};

auto stock() {
  return server(
      0, [](int& level, Put put) { level += put.amount; },
      when([](const int& level, const Take& take) { return take.amount <= level; },
           [](int& level, Call<Take> take) { take.reply(level -= take->amount); }),
      [](Nap) { sleep_for(1ms); });
}

TEST_CASE("a server's handlers share its state, and may wait") {
  simulate_each([] {
    for (const Pid pid : {spawn(stock()), spawn([] { stock()(); })}) {
      const Stopwatch clock;
      send(pid, Put{5});
      send(pid, Nap{});
      send(pid, Put{2});
      CHECK(call(pid, Take{3}) == 4);
      CHECK(clock.elapsed() == 1ms);
    }
  });
}

TEST_CASE("a state may be made inside the process, and need not be movable") {
  struct Fixed {
    Pid owner;
    std::mutex immovable{};
  };
  run_on_each([] {
    const Pid pid =
        spawn(server([] { return Fixed{self()}; }, [](const Fixed& state, Pid to) { send(to, state.owner); }));
    send(pid, self());
    CHECK(receive<Pid>() == pid);
    send(spawn(server(std::make_unique<int>(3), [](std::unique_ptr<int>& held, Pid to) { send(to, *held); })), self());
    CHECK(receive<int>() == 3);
  });
}

TEST_CASE("a message that a guard rejected is tried again after each handler, and only then") {
  simulate_each([] {
    const Pid pid = spawn(stock());
    auto large = request(pid, Take{10});
    send(pid, Put{6});
    CHECK(call(pid, Take{1}) == 5);
    send(pid, Put{6});
    CHECK(large.get() == 1);

    int tries = 0;
    const Pid picky =
        spawn(server(0, when([&](int) { return ++tries < 0; }, [](int) {}),
                     when([](const int& state) { return state == 0; }, [](Call<Take> take) { take.reply(0); })));
    for (int number = 0; number < 5; ++number) {
      send(picky, number);
      sleep_for(200us);
    }
    CHECK(tries == 5);
    call(picky, Take{});
    sleep_for(1h);
    CHECK(tries == 10);
  });
}

TEST_CASE("types that no clause names are dropped as unhandled, and logged sparingly") {
  struct Other {
    using reply_type = void;
  };
  run_on_each([](Record& record) {
    const Pid pid = spawn({.label = "stock"}, stock());
    const CallError error = call_error_of([&] { call(pid, Other{}, for_ever); });
    CHECK(error.kind() == CallError::no_reply);
    CHECK_FALSE(error.taken());
    for (int count = 0; count < 1000; ++count) send(pid, 1.5);
    call(pid, Take{0});
    CHECK(record.dropped(DropCause::unhandled) == 1001);
    CHECK(record.lines_with("\"stock\" has no clause for double") > 0);
    CHECK(record.lines().size() < 20);

    // Here a handler's own receive skips the stray message first.
    const Pid nested = spawn(server(
        0, [](Nap) { receive<Go>(); }, [](Call<Take> take) { take.reply(0); }));
    send(nested, Nap{});
    send(nested, 'c');
    send(nested, Go{});
    call(nested, Take{});
    CHECK(record.dropped(DropCause::unhandled) == 1002);
  });
}

TEST_CASE("after is an idle timeout, which each handled message starts again") {
  simulate_each([] {
    const Stopwatch clock;
    const Pid pid = spawn(server(
        0, [](Go) {}, after(5ms, [clock] { send(parent(), clock.elapsed()); })));
    for (int count = 0; count < 10; ++count) {
      sleep_for(4ms);
      send(pid, Go{});
    }
    // Strays wake it, but do not postpone the timeout.
    send_every(pid, 2ms, 1.5);
    for (const auto expected : {45ms, 50ms, 55ms}) CHECK(receive<std::chrono::nanoseconds>() == expected);
  });
}

TEST_CASE("a server's clause for a point in time fires once, and the server goes on") {
  simulate_each([] {
    const auto report = [](const char* what) { return [what] { send(parent(), what); }; };
    const Pid pid = spawn(server(
        0, [](Go) { send(parent(), "message"); }, after(now() + 5ms, report("after")),
        deadline(now() + 10ms, report("deadline"))));
    send_after(pid, 20ms, Go{});
    for (const char* expected : {"after", "deadline", "message"}) CHECK(receive<std::string>() == expected);
    CHECK_FALSE(receive<std::string>(1h));
  });
}

TEST_CASE("a server that traps exits ends on its parent's, and may handle others") {
  run_on_each([](Record& record) {
    const auto init = [] { return trap_exits(true), send(parent(), Ready{}); };
    const auto [deaf, deaf_ref] = spawn_monitor(server(init, [](Go) {}));
    const auto [keen, keen_ref] = spawn_monitor(server(init, [](const Exit& exit) { send(parent(), exit.reason); }));
    for (int count = 0; count < 2; ++count) receive<Ready>();
    for (const Pid pid : {deaf, keen}) {
      outcome_of([pid] { send_exit(pid, Reason::error("stranger")); });
      send_exit(pid, Reason::error("parent"));
    }
    CHECK(await_down(deaf_ref).what() == "parent");
    CHECK(await_down(keen_ref).what() == "parent");
    CHECK(receive<Reason>().what() == "stranger");
    CHECK(mailbox_is_empty());
    CHECK(record.dropped(DropCause::unhandled) == 1);
  });
}

TEST_CASE("a server that is killed between messages destroys its state, which may wait") {
  run_on_each([] {
    const auto init = [] {
      send(parent(), Ready{});
      return OnDestruction{[] {
        sleep_for(1ms);
        send(parent(), Go{});
      }};
    };
    for (const bool pinned : {false, true}) {
      const auto [pid, ref] = spawn_monitor({.pinned = pinned}, server(init, [](Nap) {}));
      receive<Ready>();
      sleep_for(1ms);
      send_exit(pid, Reason::error("over"));
      CHECK(await_down(ref).what() == "over");
      CHECK(receive<Go>(0s));
    }
  });
}

TEST_CASE("ten million servers are alive at once, at no more than 600 bytes each") {
  if (instrumented) return skip("sanitizers and emulators add their own memory");
  constexpr long crowd = 10'000'000;
  if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < 800 * crowd) return skip("needs 8 GB of memory");
  const long before = tools::memory_in_use();
  run({.workers = 2}, [&] {
    const auto body = server([] { return send(parent(), Ready{}); }, [](Call<Take> take) { take.reply(1); });
    const Pid first = spawn(body);
    for (long count = 1; count < crowd; ++count) {
      spawn(body);
      receive<Ready>();
    }
    CHECK((tools::memory_in_use() - before) / crowd <= 600);
    CHECK(call(first, Take{}) == 1);
  });
}

}  // namespace
}  // namespace test
