#include <array>
#include <memory>

#include "common/process_status.hpp"
#include "harness.hpp"
#include "programs/plugin.hpp"

namespace test {
namespace {

// receive_test.cpp has another type with this very name.
struct Point {
  std::string unlike_the_other;
};

struct CountsCopies {
  CountsCopies() = default;
  CountsCopies(const CountsCopies& other) : copies(other.copies + 1) {}
  CountsCopies(CountsCopies&&) = default;
  int copies = 0;
};

struct Size {
  using reply_type = int;
};

template <class To, class T>
constexpr bool can_send = requires(To to) { send(to, std::declval<T>()); };
template <class To, class T>
constexpr bool can_call = requires(To to, T message) { call(to, message); };

TEST_CASE("a message is moved, never copied, whatever its size or alignment") {
  struct alignas(256) Aligned {
    char value;
  };
  run_on_each([] {
    send(self(), CountsCopies{});
    CHECK(receive<CountsCopies>().copies == 0);
    send(self(), Aligned{'a'});
    CHECK(receive([](const Aligned& aligned) { return reinterpret_cast<std::uintptr_t>(&aligned) % 256; }) == 0);
    send(self(), std::array<int, 5000>{7});
    CHECK(receive([](const std::array<int, 5000>& large) { return large[0]; }) == 7);
    send(self(), Point{"own type"});
    CHECK(receive<Point>().unlike_the_other == "own type");
  });
}

TEST_CASE("a C string is sent as a std::string") {
  run_on_each([] {
    std::string buffer = "mutable";
    send(self(), "literal");
    send(self(), buffer.data());
    buffer[0] = '!';
    CHECK(receive<std::string>() == "literal");
    CHECK(receive<std::string>() == "mutable");
  });
}

TEST_CASE("each sender's messages keep their order") {
  run_on_each([] {
    constexpr std::size_t senders = 8;
    const long each = scaled(100'000);
    for (std::size_t sender = 0; sender < senders; ++sender) {
      spawn([=] {
        for (long number = 0; number < each; ++number) {
          send(parent(), std::pair{sender, number});
          if (number % 1000 == 0) yield();
        }
      });
    }
    std::array<long, senders> next{};
    long out_of_order = 0;
    for (long count = 0; count < each * long{senders}; ++count) {
      const auto [sender, number] = receive<std::pair<std::size_t, long>>();
      out_of_order += number != next.at(sender)++ ? 1 : 0;
    }
    CHECK(out_of_order == 0);
  });
}

TEST_CASE("urgent messages go ahead of ordinary ones, skipped or not, in their own order") {
  simulate_each([] {
    send(self(), 1);
    send_urgent(self(), 10);
    CHECK_FALSE(receive<Go>(0s));
    send(self(), 2);
    send_urgent(self(), 11);
    for (const int expected : {10, 11, 1, 2}) CHECK(receive<int>() == expected);

    const Stopwatch clock;
    spawn([] {
      sleep_for(1ms);
      send_urgent(parent(), Go{});
    });
    CHECK(receive<Go>(60s));
    CHECK(clock.elapsed() == 1ms);
    CHECK_FALSE(send_urgent(Pid{}, Go{}));
  });
}

TEST_CASE("an Address compiles only with its own types") {
  using Typed = Address<int, std::string, Size>;
  STATIC_REQUIRE(can_send<Typed, int>);
  STATIC_REQUIRE(can_send<Typed, const char*>);
  STATIC_REQUIRE(can_call<Typed, Size>);
  STATIC_REQUIRE(can_send<Typed, Call<Size>>);
  STATIC_REQUIRE_FALSE(can_send<Typed, long>);
  STATIC_REQUIRE_FALSE(can_call<Address<int>, Size>);
  STATIC_REQUIRE_FALSE(can_send<Pid, Size>);
  STATIC_REQUIRE_FALSE(can_call<Pid, int>);
  run_on_each([] {
    const Typed address{self()};
    CHECK(send(address, 1));
    CHECK(receive<int>() == 1);
    CHECK(alive(address));
    CHECK(address == self());
  });
}

TEST_CASE("a message type from a shared library with hidden visibility is the same type here") {
  run_on_each([] {
    const Pid greeter = spawn_link(plugin::greet);
    send(greeter, plugin::Greeting{"hello"});
    CHECK(receive<plugin::Greeting>(60s).value().text == "hello back");
    CHECK_FALSE(receive<Point>(0s));  // The library sent a private type of the same name first.
    CHECK_FALSE(mailbox_is_empty());
  });
}

TEST_CASE("a message that is never received is a dead letter") {
  run_on_each([](Record& record) {
    const auto [pid, ref] = spawn_monitor([] { receive<Go>(); });
    CHECK(send(pid, 1));
    CHECK(send_urgent(pid, 'u'));
    send(pid, Go{});
    await_down(ref);
    CHECK_FALSE(send(pid, 2.0));
    std::jthread{[target = pid] { send(target, 3L); }}.join();

    std::vector<std::string> types;
    for (const Record::DeadLetter& letter : record.dead_letters()) {
      CHECK(letter.target == pid);
      CHECK(letter.cause == DropCause::dead);
      types.push_back(letter.type);
    }
    CHECK(types == std::vector<std::string>{"char", "int", "double", "long"});
  });
}

TEST_CASE("a drop caused by a drop is queued, not nested") {
  static long left;
  static int depth;
  static int deepest;
  static void (*const send_another)() = [] {
    deepest = std::max(deepest, ++depth);
    if (--left > 0) send(Pid{}, OnDestruction{send_another});
    --depth;
  };
  run_on_each([] {
    left = 100'000;
    deepest = 0;
    send(Pid{}, OnDestruction{send_another});
    CHECK(left == 0);
    CHECK(deepest == 1);
  });
}

TEST_CASE("on_dead_letter may not wait, and forwarding to a process that has ended does not loop") {
  for_each_worker_count([](Options options) {
    std::vector<std::string> types;
    std::string complaint;
    options.on_dead_letter = [&](Pid, DropCause, const std::string& type) {
      send(Pid{}, 'c');
      types.push_back(type);
      try {
        yield();
      } catch (const std::logic_error& error) {
        complaint = error.what();
      }
    };
    run(options, [] { send(Pid{}, 1); });
    CHECK(types == std::vector<std::string>{"int", "char"});
    CHECK_THAT(complaint, Contains("on_dead_letter"));
  });
}

TEST_CASE("the memory of a burst of messages goes back to the system") {
  if (instrumented) return skip("sanitizers and emulators keep freed memory");
  for_each_worker_count([](const Options& options) {
    Runtime runtime{options};
    const long before = tools::memory_in_use();
    runtime.run([&] {
      for (long count = 0; count < 5'000'000; ++count) send(self(), count);
      CHECK(tools::memory_in_use() - before > 100'000'000);
      for (long count = 0; count < 5'000'000; ++count) receive<long>();
    });
    CHECK(eventually([&] { return tools::memory_in_use() - before < 16'000'000; }));
  });
}

}  // namespace
}  // namespace test
