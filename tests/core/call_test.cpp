#include <memory>
#include <optional>

#include "harness.hpp"
#include "scheduler/scheduler.hpp"

namespace test {
namespace {

struct Square {
  long value;
  using reply_type = long;
};
struct Flush {
  using reply_type = void;
};
struct Box {
  std::unique_ptr<int> contents;
  using reply_type = std::unique_ptr<int>;
};

void squarer() {
  for (;;) receive([](const Call<Square>& square) { square.reply(square->value * square->value); });
}

// A server that takes one request, does `act` with it, and then waits.
Pid serve_once(std::function<void(Call<Square>)> act) {
  return spawn([act = std::move(act)] {
    act(receive<Call<Square>>());
    idle();
  });
}

CallError failure_of(Pid server, TimeLimit limit = 60s) {
  return call_error_of([&] { call(server, Square{2}, limit); });
}

TEST_CASE("a call returns the reply, which may be void or move-only") {
  run_on_each([] {
    const Pid server = spawn([] {
      for (;;) {
        receive([](Call<Flush> flush) { flush.reply(); }, [](Call<Box> box) { box.reply(std::move(box->contents)); },
                when(fields(0), [](Call<Square> zero) { zero.reply(-1); }),
                [](Call<Square> square) { square.reply((*square).value * 2); });
      }
    });
    call(server, Flush{});
    CHECK(*call(server, Box{std::make_unique<int>(3)}) == 3);
    CHECK(call(server, Square{0}) == -1);
    CHECK(call(server, Square{4}, now() + 1h) == 8);
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("the server sees who calls and until when, five seconds by default") {
  simulate_each([] {
    const Pid server = serve_once([](Call<Square> square) {
      send(square.caller(), square.deadline());
      square.reply(0);
    });
    const auto start = now();
    call(server, Square{});
    CHECK(receive<std::chrono::steady_clock::time_point>(0s) == start + 5s);
    CHECK(call_error_of([&] { call(server, Square{}); }).kind() == CallError::timeout);
    CHECK(now() == start + 5s);
  });
}

TEST_CASE("requests overlap, and a Call may be kept, forwarded and answered out of order") {
  run_on_each([] {
    const Pid server = spawn([] {
      auto first = receive<Call<Square>>();
      send(spawn(squarer), receive<AnyMessage>());
      send(spawn(squarer), std::move(first));
    });
    auto nine = request(server, Square{3});
    auto sixteen = request(server, Square{4});
    CHECK(sixteen.get() == 16);
    spawn([](Pending<long> moved) { send(parent(), moved.get()); }, std::move(nine));
    CHECK(receive<long>() == 9);
    CHECK_THROWS_WITH(sixteen.get(), Contains("already been taken"));
  });
}

TEST_CASE("the first answer counts") {
  run_on_each([] {
    const Pid server = serve_once([](Call<Square> square) {
      square.reply(1);
      square.reply(2);
      square.fail(Reason::error("too late"));
    });
    CHECK(call(server, Square{}) == 1);
  });
}

TEST_CASE("a refused call carries the reason") {
  run_on_each([] {
    const CallError error = failure_of(serve_once([](Call<Square> square) { square.fail(Reason::error("closed")); }));
    CHECK(error.kind() == CallError::refused);
    CHECK(error.reason() == Reason::error("closed"));
    CHECK(error.taken());
    CHECK_THAT(error.what(), Contains("Square") && Contains("refused") && Contains("closed"));
  });
}

TEST_CASE("a call fails as down, with the server's reason and whether it was taken") {
  simulate_each([] {
    const CallError dead = failure_of(Pid{}, for_ever);
    CHECK(dead.kind() == CallError::down);
    CHECK(dead.reason() == Kind::noproc);
    CHECK_FALSE(dead.taken());

    const Pid server = spawn([] {
      receive<Go>();
      const OnDestruction waits_on_the_way_out{[] { sleep_for(1ms); }};
      receive([](Call<Square>) { throw std::runtime_error{"bang"}; });
    });
    auto handled = request(server, Square{1}, for_ever);
    auto queued = request(server, Square{2}, for_ever);
    const Stopwatch clock;
    send(server, Go{});
    for (auto* pending : {&handled, &queued}) {
      const CallError error = call_error_of([&] { pending->get(); });
      CHECK(error.kind() == CallError::down);
      CHECK(error.reason().what() == "bang");
      CHECK(error.taken() == (pending == &handled));
      CHECK_FALSE(alive(server));
      CHECK(clock.elapsed() == 1ms);
    }
  });
}

TEST_CASE("an unanswered Call fails with no_reply at its holder's next wait, or down if it ends first") {
  run_on_each([] {
    const CallError ignored = failure_of(serve_once([](Call<Square>) {}));
    CHECK(ignored.kind() == CallError::no_reply);
    CHECK(ignored.taken());
    const CallError ended = failure_of(spawn([] { receive<Call<Square>>(); }));
    CHECK(ended.kind() == CallError::down);
    CHECK(ended.reason() == Kind::normal);
    const auto drop_on_a_thread = [](Call<Square> square) {
      std::jthread{[](Call<Square>) {}, std::move(square)}.join();
    };
    CHECK(failure_of(serve_once(drop_on_a_thread)).kind() == CallError::no_reply);
  });
}

TEST_CASE("a request that is not taken by its deadline is never handed out") {
  simulate_each([](Record& record) {
    const Pid server = spawn([] {
      receive<Go>();
      squarer();
    });
    const Stopwatch clock;
    const CallError error = failure_of(server, 2ms);
    CHECK(clock.elapsed() == 2ms);
    CHECK(error.kind() == CallError::timeout);
    CHECK_FALSE(error.taken());
    auto unwatched = request(server, Square{}, 1ms);
    sleep_for(1ms);

    send(server, Go{});
    CHECK(call(server, Square{3}) == 9);
    CHECK(record.dropped(DropCause::expired) == 2);
    CHECK_FALSE(call_error_of([&] { unwatched.get(); }).taken());
  });
}

TEST_CASE("a late reply goes nowhere") {
  simulate_each([] {
    const Pid server = serve_once([](Call<Square> square) {
      sleep_until(square.deadline());
      square.reply(1);
      send(parent(), Ready{});
    });
    auto pending = request(server, Square{}, 300ms);
    receive<Ready>();
    const CallError error = call_error_of([&] { pending.get(); });
    CHECK(error.kind() == CallError::timeout);
    CHECK(error.taken());
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("dropping a Pending does not withdraw the request") {
  run_on_each([] {
    std::ignore = request(serve_once([](Call<Square> square) { send(parent(), square->value); }), Square{6});
    CHECK(receive<long>() == 6);
  });
}

TEST_CASE("calling oneself fails at once") {
  run_on_each([] {
    const CallError error = failure_of(self(), for_ever);
    CHECK(error.kind() == CallError::refused);
    CHECK_THAT(error.what(), Contains("cannot call itself"));
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("what the server sent before replying is queued when the call returns") {
  run_on_each([] {
    const Pid server = spawn([] {
      for (;;) {
        receive([](Call<Flush> flush) {
          send(flush.caller(), Ready{});
          flush.reply();
        });
      }
    });
    for (long round = 0; round < scaled(20'000); ++round) {
      call(server, Flush{});
      REQUIRE(receive<Ready>(0s));
    }
  });
}

TEST_CASE("send_request gives exactly one Answer: a reply, a failure or a timeout") {
  simulate_each([] {
    const auto answer_to = [](Ref ref) {
      return receive(when(field(&Answer<Square>::ref, ref), [](Answer<Square> answer) { return answer; }));
    };
    const Pid stalled = spawn([] {
      receive<Go>();
      squarer();
    });
    const Stopwatch clock;
    const Ref slow = send_request(stalled, Square{2}, 5ms);
    const Ref dead = send_request(Pid{}, Square{2});
    const Answer<Square> good = answer_to(send_request(spawn(squarer), Square{5}));
    CHECK(good.get() == 25);
    CHECK(call_error_of([&] { answer_to(dead).get(); }).kind() == CallError::down);
    CHECK(clock.elapsed() == 0ms);
    CHECK(call_error_of([&] { answer_to(slow).get(); }).kind() == CallError::timeout);
    CHECK(clock.elapsed() == 5ms);

    send(stalled, Go{});
    call(stalled, Square{});
    CHECK(mailbox_is_empty());

    send_request(spawn([] { receive([](Call<Box> box) { box.reply(std::make_unique<int>(8)); }); }), Box{});
    CHECK(*receive<Answer<Box>>().get() == 8);
  });
}

TEST_CASE("a killed caller unwinds, and the reply goes nowhere") {
  run_on_each([] {
    const auto [caller, ref] = spawn_monitor([] { call(parent(), Square{}, for_ever); });
    const auto square = receive<Call<Square>>();
    kill(caller);
    CHECK(await_down(ref) == Kind::killed);
    square.reply(1);
  });
}

TEST_CASE("a million answered calls with a one-hour timeout leave no memory or timer behind") {
  run_on_each([] {
    const Pid server = spawn(squarer);
    const long growth = growth_during([&] {
      REQUIRE(outcome_of([&] {
                for (long count = 0; count < scaled(1'000'000); ++count) {
                  call(server, Square{count}, 1h);
                  if (count % 4 != 0) continue;
                  send_request(server, Square{count}, 1h);
                  receive<Answer<Square>>();
                }
              }) == Kind::normal);
    });
    if (!instrumented) CHECK(growth < 1'000'000);
    const detail::Scheduler& scheduler = detail::Worker::current()->scheduler();
    for (unsigned index = 0; index < scheduler.worker_count(); ++index) {
      CHECK(scheduler.worker(index).next_alarm() == detail::never);
    }
  });
}

}  // namespace
}  // namespace test
