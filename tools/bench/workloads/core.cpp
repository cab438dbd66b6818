// The workloads that every peer is measured on.

#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

long pingpong(long rounds) { return rally(spawn(ponger), rounds); }

long backlog(long rounds) {
  struct Noise {
    long value;
  };
  for (long index = 0; index < rounds; ++index) send(self(), Noise{index});
  return pingpong(rounds);
}

long next_random(long seed) { return seed * 48271 % 2147483647; }

long calls(long count) {
  const Pid partner = spawn(counter);
  long value = 0;
  while (count-- > 0) value = call(partner, Next{}, 5s);
  return value;
}

template <long Members>
long ring(long hops) {
  struct Token {
    long left;
    long hops;
  };
  const auto pass_on = [root = self()](Pid next) {
    for (;;) {
      const auto token = receive<Token>();
      token.left == 0 ? send(root, Done{token.hops}) : send(next, Token{token.left - 1, token.hops + 1});
    }
  };
  const Pid first = spawn([=] { pass_on(receive<Pid>()); });
  Pid last = first;
  for (long index = 1; index < std::min(Members, hops); ++index) last = spawn(pass_on, last);
  send(first, last);
  if (Members > 1000) {  // Starting them would outweigh the hops.
    send(first, Token{std::min(Members, hops), 0});
    gather(1);
    restart_clock();
  }
  send(first, Token{hops, 0});
  return gather(1);
}

long fanin(long messages) {
  for (int sender = 0; sender < 100; ++sender) {
    spawn([sink = self(), count = messages / 100] {
      for (long index = 0; index < count; ++index) send(sink, Done{1});
    });
  }
  return gather(messages);
}

void chatter(long seed, long pings) {
  const auto everyone = receive<std::vector<Pid>>();
  const auto ping_one = [&] {
    seed = next_random(seed + 1);
    send(everyone[static_cast<std::size_t>(seed) % 120], Ping{self(), 0});
  };
  ping_one();
  for (long pongs = 0;;) {
    receive([](Ping ping) { send(ping.from, Pong{}); },
            [&](Pong) { ++pongs == pings ? void(send(parent(), Done{pongs})) : ping_one(); });
  }
}

long big(long pings) {
  std::vector<Pid> everyone;
  for (long seed = 0; seed < 120; ++seed) everyone.push_back(spawn(chatter, seed, pings / 120));
  for (const Pid pid : everyone) send(pid, everyone);
  return gather(120);
}

void branch(long number, long size) {
  if (size > 1) {
    for (long index = 0; index < 10; ++index) spawn(branch, number + index * size / 10, size / 10);
    number = gather(10);
  }
  send(parent(), Done{number});
}

long skynet(long leaves) {
  spawn(branch, 0L, leaves);
  return gather(1);
}

struct Transfer {
  Pid to;
};
struct Credit {
  using reply_type = void;
};

void account() {
  for (;;) {
    receive(
        [](Transfer transfer) {
          call(transfer.to, Credit{}, std::chrono::hours::max());
          send(parent(), Done{1});
        },
        [](Call<Credit> credit) { credit.reply(); });
  }
}

long bank(long transfers) {
  std::vector<Pid> accounts(1000);
  for (Pid& pid : accounts) pid = spawn(account);
  for (long index = 0, seed = 1; index < transfers; ++index) {
    const long draw = next_random(seed);
    seed = next_random(draw);
    const long from = draw % 999;
    const long to = from + 1 + seed % (999 - from);
    send(accounts[static_cast<std::size_t>(from)], Transfer{accounts[static_cast<std::size_t>(to)]});
  }
  return gather(transfers);
}

long timers(long count) {
  for (long index = 0; index < count; ++index) send_after(self(), index % 100 * 1ms, Done{1});
  return gather(count);
}

long idle(long servers) { return populate(servers, idle_server()); }

long parked(long processes) {
  return populate(processes, [] {
    send(parent(), Done{1});
    receive<Ping>();
  });
}

template <void (*Crash)()>
long restart(long restarts) {
  const auto crasher = [root = self()] {
    send(root, self());
    receive<Ping>();
    Crash();
  };
  long count = 0;
  while (count < restarts) {
    const Supervisor tree = supervise({.max_restarts = 1000, .period = 1s}, {child("crasher", crasher)});
    for (int crash = 0; crash < 100; ++crash, ++count) send(receive<Pid>(), Ping{});
    receive<Pid>();
  }
  return count;
}

void throw_exception() { throw std::runtime_error{"boom"}; }

const Registration core_suite{
    {"pingpong", pingpong},
    {"call", calls},
    {"ring", ring<1000>},
    {"ring:10", ring<10>},
    {"ring:30000", ring<30'000>},
    {"ring:1000000", ring<1'000'000>},
    {"fanin", fanin},
    {"big", big},
    {"skynet", skynet},
    {"bank", bank},
    {"backlog", backlog},
    {"timers", timers},
    {"restart", restart<quit_with_error>},
    {"restart_throw", restart<throw_exception>},
    {"idle", idle},
    {"parked", parked},
};

}  // namespace
}  // namespace bench
