// Messages and receives of many shapes.

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

// A message that holds its bytes, and so is copied at each send.
template <std::size_t Size>
long payload(long rounds) {
  using Bytes = std::array<char, Size>;
  const Pid mirror = spawn([] {
    for (;;) receive([](const Bytes& bytes) { send(parent(), bytes); });
  });
  send(mirror, *std::make_unique<Bytes>());
  long count = 0;
  for (; count < rounds; ++count) receive([&](const Bytes& bytes) { send(mirror, bytes); });
  return count;
}

// One that owns them, and is moved.
long buffer(long rounds) {
  using Bytes = std::vector<char>;
  const Pid mirror = spawn([] {
    for (;;) send(parent(), receive<Bytes>());
  });
  send(mirror, Bytes(std::size_t{1} << 20));
  long count = 0;
  for (; count < rounds; ++count) send(mirror, receive<Bytes>());
  return count;
}

template <int Kind>
struct Tagged {
  long value;
};

template <int... Kinds>
constexpr std::array<void (*)(Pid, long), sizeof...(Kinds)> senders_of(std::integer_sequence<int, Kinds...> /*kinds*/) {
  return {[](Pid to, long value) { send(to, Tagged<Kinds>{value}); }...};
}

// The kinds of message come in turn.
template <int Kinds>
void send_kind(Pid to, long turn, long value) {
  static constexpr auto senders = senders_of(std::make_integer_sequence<int, Kinds>{});
  senders[static_cast<std::size_t>(turn % Kinds)](to, value);
}

template <int Kind>
struct Increment {
  void operator()(Tagged<Kind> message) const { send(parent(), Pong{message.value + 1}); }
};

template <int Clauses>
long clauses(long rounds) {
  const Pid partner = spawn(
      []<int... Kinds>(std::integer_sequence<int, Kinds...>) {
        for (;;) receive(Increment<Kinds>{}...);
      },
      std::make_integer_sequence<int, Clauses>{});
  long value = 0;
  for (long round = 0; round < rounds; ++round) {
    send_kind<Clauses>(partner, round, value);
    value = receive<Pong>().value;
  }
  return value;
}

template <int Types>
long backlog(long rounds) {
  for (long index = 0; index < rounds; ++index) send_kind<Types>(self(), index, 0);
  return rally(spawn(ponger), rounds);
}

// Each message is skipped once, and then taken by a catch-all.
template <int Types>
long drain(long messages) {
  long taken = 0;
  while (taken < messages) {
    for (long index = 0; index < 1000; ++index) send_kind<Types>(self(), index, 0);
    send(self(), Done{1000});
    for (long left = gather(1); left > 0; --left) receive([&](const AnyMessage&) { ++taken; });
  }
  return taken;
}

// Each receive wants the newest message of a long queue. A unit is one test of the guard.
template <long Length>
long guards(long tests) {
  const long length = std::min(Length, tests);
  for (long index = 0; index < length; ++index) send(self(), Pong{index});
  long done = 0;
  for (long wanted = length - 1; done < tests; done += length) {
    receive(when(fields(wanted), [](Pong pong) { send(self(), pong); }));
  }
  return done;
}

long served(long rounds) {
  return rally(spawn(server([] {}, [](Ping ping) { send(ping.from, Pong{ping.value + 1}); })), rounds);
}

long named(long rounds) {
  const Name name{"ponger"};
  register_name(name, spawn(ponger));
  return rally(name, rounds);
}

long with_timeout(long rounds) {
  const Pid partner = spawn(ponger);
  long value = 0;
  while (rounds-- > 0) {
    send(partner, Ping{self(), value});
    value = receive<Pong>(5s).value().value;
  }
  return value;
}

long answers(long count) {
  const Pid partner = spawn(counter);
  long value = 0;
  while (count-- > 0) {
    send_request(partner, Next{});
    value = receive<Answer<Next>>().get();
  }
  return value;
}

// A unit is one member's copy. The members report after each tenth publication.
template <long Members>
long group(long copies) {
  const long members = std::min(Members, copies / 10);
  const Group everyone;
  const auto listen = [everyone] {
    everyone.join(self());
    for (long heard = 0;; heard = gather(10)) send(parent(), Done{heard});
  };
  for (long index = 0; index < members; ++index) spawn(listen);
  long sum = gather(members);
  restart_clock();
  while (sum < copies) {
    for (int round = 0; round < 10; ++round) everyone.publish(Done{1});
    sum += gather(members);
  }
  return sum;
}

const Registration messages_suite{
    {"payload:0", payload<0>},
    {"payload:256", payload<256>},
    {"payload:4096", payload<4096>},
    {"payload:1048576", payload<1'048'576>},
    {"buffer", buffer},
    {"clauses:1", clauses<1>},
    {"clauses:20", clauses<20>},
    {"backlog:2", backlog<2>},
    {"backlog:200", backlog<200>},
    {"drain:2", drain<2>},
    {"drain:200", drain<200>},
    {"guards:10", guards<10>},
    {"guards:10000", guards<10'000>},
    {"server", served},
    {"named", named},
    {"after", with_timeout},
    {"send_request", answers},
    {"group:10", group<10>},
    {"group:1000", group<1000>},
    {"group:100000", group<100'000>},
};

}  // namespace
}  // namespace bench
