// The least that a message hop can cost: floor_hop WORKLOAD SIZE WORKERS
//
// A toy on one thread, with an atomic inbox, a message from malloc, and a switch straight to the receiver. It has no
// pids, selection, timeouts, signals, fairness or stealing.

#include <atomic>
#include <boost/context/detail/fcontext.hpp>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

namespace {

namespace fcontext = boost::context::detail;

struct Message {
  Message* next;
  long hops;
};

struct Actor {
  std::atomic<Message*> inbox{nullptr};
  fcontext::fcontext_t resume_point = nullptr;
  Actor* successor = nullptr;
  std::vector<char> stack;
};

Message parked;  // In an inbox, it says that the owner waits.
Actor* woken = nullptr;
long wanted_hops = 0;
const char* workload = nullptr;
long hops_per_unit = 1;
std::chrono::steady_clock::time_point started;

void send(Actor& to, long hops) {
  auto* const message = new Message{to.inbox.load(std::memory_order_relaxed), hops};
  while (!to.inbox.compare_exchange_weak(message->next, message, std::memory_order_acq_rel)) {
  }
  if (message->next == &parked) woken = &to;
}

long receive(Actor& self) {
  Message* empty = nullptr;
  if (self.inbox.compare_exchange_strong(empty, &parked, std::memory_order_acq_rel)) {
    const fcontext::transfer_t from = fcontext::jump_fcontext(woken->resume_point, &self);
    static_cast<Actor*>(from.data)->resume_point = from.fctx;
  }
  Message* const message = self.inbox.exchange(nullptr, std::memory_order_acquire);
  const long hops = message->hops;
  delete message;
  return hops;
}

[[noreturn]] void pass_on(Actor& self, long hops) {
  for (; hops < wanted_hops; hops = receive(self)) send(*self.successor, hops + 1);
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - started;
  std::printf("%s %.3f %ld\n", workload, took.count(), hops / hops_per_unit);
  std::fflush(stdout);
  std::_Exit(0);
}

void enter(fcontext::transfer_t from) {
  static_cast<Actor*>(from.data)->resume_point = from.fctx;
  Actor& self = *woken;
  pass_on(self, receive(self));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 3;
  workload = argv[1];
  const bool is_pingpong = workload == std::string{"pingpong"};
  if (!is_pingpong && workload != std::string{"ring"}) return 3;
  hops_per_unit = is_pingpong ? 2 : 1;
  wanted_hops = std::stol(argv[2]) * hops_per_unit;

  std::vector<Actor> ring(is_pingpong ? 2 : 1000);
  for (std::size_t index = 0; index < ring.size(); ++index) {
    Actor& actor = ring[index];
    actor.successor = &ring[(index + 1) % ring.size()];
    if (index == 0) continue;
    actor.stack.resize(16'384 + index % 23 * 64);
    actor.resume_point = fcontext::make_fcontext(actor.stack.data() + actor.stack.size(), actor.stack.size(), enter);
    actor.inbox = &parked;
  }
  started = std::chrono::steady_clock::now();
  pass_on(ring[0], 0);
}
