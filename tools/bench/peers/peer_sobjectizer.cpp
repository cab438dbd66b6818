// The workloads of docs/performance.md on SObjectizer 5.8: ./peer_sobjectizer WORKLOAD SIZE WORKERS
// One worker is the default dispatcher; more is a thread pool with a queue per agent.
#include <so_5/all.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <string>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using so_5::mbox_t;
using so_5::send;

struct Ping {
  mbox_t from;
  long value;
};
struct Pong {
  long value;
};
struct Token {
  long left, hops;
};
struct Done {
  long value;
};
struct Transfer {
  mbox_t to;
};
struct Timeout {};

std::string workload;
Clock::time_point started;
so_5::disp_binder_shptr_t binder;

[[noreturn]] void finish(long check) {
  const std::chrono::duration<double, std::milli> took = Clock::now() - started;
  std::printf("%s %.3f %ld\n", workload.c_str(), took.count(), check);
  std::fflush(stdout);
  std::_Exit(0);
}

struct Agent : so_5::agent_t {
  using agent_t::agent_t;
  std::function<void()> start;
  long count = 0, sum = 0;
  void so_evt_start() override {
    if (start) start();
  }
  template <class Handler>
  void on(Handler handler) {
    so_subscribe_self().event(std::move(handler));
  }
  const mbox_t& box() const { return so_direct_mbox(); }
};

Agent* gatherer(so_5::coop_t& coop, long n) {
  auto* a = coop.make_agent<Agent>();
  a->on([a, n](const Done& done) {
    a->sum += done.value;
    if (++a->count == n) finish(a->sum);
  });
  return a;
}

void rally(so_5::coop_t& coop, long n, bool timed) {
  auto* ponger = coop.make_agent<Agent>();
  ponger->on([](const Ping& ping) { send<Pong>(ping.from, ping.value + 1); });
  auto* a = coop.make_agent<Agent>();
  auto ping = [=, timer = std::make_shared<so_5::timer_id_t>()](long value) {
    if (timed) *timer = so_5::send_periodic<Timeout>(*a, std::chrono::seconds(5), Clock::duration::zero());
    send<Ping>(ponger->box(), a->box(), value);
  };
  a->start = [=] { ping(0); };
  a->on([=](const Pong& pong) { pong.value == n ? finish(n) : ping(pong.value); });
}

std::vector<Agent*> crowd(so_5::coop_t& coop, int n) {
  std::vector<Agent*> all;
  for (int i = 0; i < n; ++i) all.push_back(coop.make_agent<Agent>());
  return all;
}

void ring(so_5::coop_t& coop, long n) {
  const auto all = crowd(coop, 1000);
  for (int i = 0; i < 1000; ++i)
    all[i]->on([next = all[(i + 1) % 1000]->box()](const Token& token) {
      if (token.left == 0) finish(token.hops);
      send<Token>(next, token.left - 1, token.hops + 1);
    });
  all[0]->start = [first = all[0], n] { send<Token>(first->box(), n, 0L); };
}

void fanin(so_5::coop_t& coop, long n) {
  const auto sink = gatherer(coop, n)->box();
  for (auto* a : crowd(coop, 100))
    a->start = [=] {
      for (long i = 0; i < n / 100; ++i) send<Done>(sink, 1L);
    };
}

void big(so_5::coop_t& coop, long n) {
  const auto sink = gatherer(coop, 120)->box();
  static const auto all = crowd(coop, 120);
  for (int id = 0; id < 120; ++id) {
    auto* a = all[id];
    a->sum = id;
    a->start = [a] {
      a->sum = (a->sum + 1) * 48271 % 2147483647;
      send<Ping>(all[a->sum % 120]->box(), a->box(), 0L);
    };
    a->on([](const Ping& ping) { send<Pong>(ping.from, 0L); });
    a->on([=](const Pong&) { ++a->count == n / 120 ? send<Done>(sink, a->count) : a->start(); });
  }
}

struct Branch : so_5::agent_t {
  mbox_t parent;
  long number, size, count = 0, sum = 0;
  Branch(context_t ctx, mbox_t to, long first, long leaves)
      : agent_t(std::move(ctx)), parent(std::move(to)), number(first), size(leaves) {}
  void so_evt_start() override {
    if (size == 1) return send<Done>(parent, number);
    so_subscribe_self().event([this](const Done& done) {
      sum += done.value;
      if (++count == 10) send<Done>(parent, sum);
    });
    so_environment().introduce_coop(binder, [this](so_5::coop_t& coop) {
      for (long i = 0; i < 10; ++i) coop.make_agent<Branch>(so_direct_mbox(), number + i * size / 10, size / 10);
    });
  }
};

// An account that waits for a credit's answer queues its other work, as selective receive would.
struct Account : Agent {
  struct Work {
    mbox_t peer;
    bool transfer;
  };
  std::deque<Work> waiting;
  bool busy = false;
  Account(context_t ctx, const mbox_t& teller) : Agent(std::move(ctx)) {
    on([this](const Transfer& transfer) { take({transfer.to, true}); });
    on([this](const Ping& credit) { take({credit.from, false}); });
    on([this, teller](const Pong&) {
      send<Done>(teller, 1L);
      for (busy = false; !busy && !waiting.empty(); waiting.pop_front()) take(waiting.front());
    });
  }
  void take(const Work& work) {
    if (busy) return waiting.push_back(work);
    busy = work.transfer;
    work.transfer ? send<Ping>(work.peer, box(), 0L) : send<Pong>(work.peer, 0L);
  }
};

void bank(so_5::coop_t& coop, long n) {
  auto* teller = gatherer(coop, n);
  std::vector<mbox_t> accounts;
  for (int i = 0; i < 1000; ++i) accounts.push_back(coop.make_agent<Account>(teller->box())->box());
  teller->start = [=] {
    for (long i = 0, seed = 1; i < n; ++i) {
      const long a = seed * 48271 % 2147483647, from = a % 999;
      seed = a * 48271 % 2147483647;
      send<Transfer>(accounts[from], accounts[from + 1 + seed % (999 - from)]);
    }
  };
}

void timers(so_5::coop_t& coop, long n) {
  auto* a = gatherer(coop, n);
  a->start = [=] {
    for (long i = 0; i < n; ++i) so_5::send_delayed<Done>(*a, std::chrono::milliseconds(i % 100), 1L);
  };
}

void idle(so_5::coop_t& coop, long n) {
  static const auto sink = gatherer(coop, n)->box();
  for (auto* a : crowd(coop, static_cast<int>(n))) {
    a->start = [] { send<Done>(sink, 1L); };
    a->on([](const Pong&) {});
  }
}

}  // namespace

int main(int, char** argv) {
  workload = argv[1];
  const long n = std::atol(argv[2]);
  const int workers = std::atoi(argv[3]);
  so_5::launch([&](so_5::environment_t& env) {
    namespace pool = so_5::disp::thread_pool;
    binder = workers == 1 ? so_5::make_default_disp_binder(env)
                          : pool::make_dispatcher(env, workers)
                                .binder(pool::bind_params_t{}.fifo(pool::fifo_t::individual).max_demands_at_once(256));
    started = Clock::now();
    env.introduce_coop(binder, [&](so_5::coop_t& coop) {
      if (workload == "pingpong")
        rally(coop, n, false);
      else if (workload == "call")
        rally(coop, n, true);
      else if (workload == "ring")
        ring(coop, n);
      else if (workload == "fanin")
        fanin(coop, n);
      else if (workload == "big")
        big(coop, n);
      else if (workload == "skynet")
        coop.make_agent<Branch>(gatherer(coop, 1)->box(), 0L, n);
      else if (workload == "bank")
        bank(coop, n);
      else if (workload == "timers")
        timers(coop, n);
      else if (workload == "idle")
        idle(coop, n);
      else
        std::_Exit(3);
    });
  });
}
