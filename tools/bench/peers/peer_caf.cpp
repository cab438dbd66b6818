// The workloads of docs/performance.md on CAF 1.1: ./peer_caf WORKLOAD SIZE WORKERS
#include <caf/all.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace caf;
using Clock = std::chrono::steady_clock;
using Self = event_based_actor*;
using Number = int64_t;

std::string workload;
Clock::time_point started;
std::vector<actor> all;

[[noreturn]] void finish(Number check) {
  const std::chrono::duration<double, std::milli> took = Clock::now() - started;
  std::printf("%s %.3f %ld\n", workload.c_str(), took.count(), check);
  std::fflush(stdout);
  std::_Exit(0);
}

behavior gatherer(Number n) {
  return {[n, sum = Number{}](Number value) mutable {
    sum += value;
    if (--n == 0) finish(sum);
  }};
}

behavior ponger() {
  return {[](Number value) { return value + 1; }};
}

behavior pinger(Self self, const actor& peer, Number n) {
  self->mail(Number{}).send(peer);
  return {[=](Number value) {
    if (value == n) finish(n);
    return value;
  }};
}

void caller(Self self, const actor& peer, Number value, Number n) {
  if (value == n) finish(n);
  self->mail(value).request(peer, std::chrono::seconds(5)).then([=](Number next) { caller(self, peer, next, n); });
}

behavior hop(Self self, int id) {
  return {[=](Number left, Number hops) {
    if (left == 0) finish(hops);
    self->mail(left - 1, hops + 1).send(all[(id + 1) % 1000]);
  }};
}

behavior chatter(Self self, Number id, Number pings, const actor& sink) {
  auto seed = std::make_shared<Number>(id);
  auto ping_one = [=] {
    *seed = (*seed + 1) * 48271 % 2147483647;
    self->mail(ping_atom_v).send(all[*seed % 120]);
  };
  return {[=](ok_atom) { ping_one(); }, [](ping_atom) { return pong_atom_v; },
          [=, pongs = Number{}](pong_atom) mutable {
            if (++pongs == pings)
              self->mail(pongs).send(sink);
            else
              ping_one();
          }};
}

behavior branch(Self self, const actor& parent, Number number, Number size) {
  if (size == 1) {
    self->mail(number).send(parent);
    return {};
  }
  for (Number i = 0; i < 10; ++i) self->spawn(branch, actor_cast<actor>(self), number + i * size / 10, size / 10);
  return {[=, count = 0, sum = Number{}](Number value) mutable {
    sum += value;
    if (++count < 10) return;
    self->mail(sum).send(parent);
    self->quit();
  }};
}

behavior account(Self self, const actor& teller) {
  return {[=](const actor& to) {
            self->mail(put_atom_v).request(to, infinite).await([=](ok_atom) { self->mail(Number{1}).send(teller); });
          },
          [](put_atom) { return ok_atom_v; }};
}

void launch(actor_system& sys, Number n) {
  if (workload == "pingpong") {
    all.push_back(sys.spawn(pinger, sys.spawn(ponger), n));
  } else if (workload == "call") {
    all.push_back(sys.spawn(caller, sys.spawn(ponger), Number{}, n));
  } else if (workload == "ring") {
    for (int id = 0; id < 1000; ++id) all.push_back(sys.spawn(hop, id));
    anon_mail(n, Number{}).send(all[0]);
  } else if (workload == "fanin") {
    all.push_back(sys.spawn(gatherer, n));
    for (int i = 0; i < 100; ++i)
      sys.spawn([n](Self self) {
        for (Number k = 0; k < n / 100; ++k) self->mail(Number{1}).send(all[0]);
      });
  } else if (workload == "big") {
    const auto sink = sys.spawn(gatherer, Number{120});
    for (Number id = 0; id < 120; ++id) all.push_back(sys.spawn(chatter, id, n / 120, sink));
    for (const auto& a : all) anon_mail(ok_atom_v).send(a);
  } else if (workload == "skynet") {
    sys.spawn(branch, sys.spawn(gatherer, Number{1}), Number{}, n);
  } else if (workload == "bank") {
    const auto teller = sys.spawn(gatherer, n);
    for (int i = 0; i < 1000; ++i) all.push_back(sys.spawn(account, teller));
    sys.spawn([n](Self self) {
      for (Number i = 0, seed = 1; i < n; ++i) {
        const Number a = seed * 48271 % 2147483647, from = a % 999;
        seed = a * 48271 % 2147483647;
        self->mail(all[from + 1 + seed % (999 - from)]).send(all[from]);
      }
    });
  } else if (workload == "timers") {
    all.push_back(sys.spawn(gatherer, n));
    sys.spawn([n](Self self) {
      for (Number i = 0; i < n; ++i) self->mail(Number{1}).delay(std::chrono::milliseconds(i % 100)).send(all[0]);
    });
  } else if (workload == "idle") {
    const auto sink = sys.spawn(gatherer, n);
    for (Number i = 0; i < n; ++i)
      all.push_back(sys.spawn([sink](Self self) -> behavior {
        self->mail(Number{1}).send(sink);
        return {[](ok_atom) {}};
      }));
  } else {
    std::_Exit(3);
  }
}

}  // namespace

int main(int, char** argv) {
  workload = argv[1];
  core::init_global_meta_objects();
  actor_system_config config;
  config.set("caf.scheduler.max-threads", std::atoi(argv[3]));
  actor_system sys{config};
  started = Clock::now();
  launch(sys, std::atol(argv[2]));
  std::this_thread::sleep_for(std::chrono::hours(1));
}
