// Puts a process in each state that tools/gdb/errand.py tells apart, traps, and then checks that they all carry on.
// gdb_test.py finds lines by the comments at their ends.
//
// Usage: debuggee real|simulated|crowd [without_guard_markers]

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <errand/errand.hpp>
#include <errand/inspect.hpp>
#include <errand/simulate.hpp>
#include <iostream>
#include <string>
#include <string_view>

using namespace errand;

namespace {

bool refuses_guard_markers = false;

struct Started {};
struct Add {
  int amount;
  using reply_type = int;
};

[[gnu::noinline]] int await_deposit(int opening) {
  const volatile int balance = opening + 42;
  const int deposit = receive<int>();  // awaits a deposit
  return balance + deposit;
}

[[gnu::noinline]] void keep_account(Pid owner, int opening) {
  const int total = await_deposit(opening);  // keeps an account
  send(owner, total);
}

[[gnu::noinline]] void ask(Pid owner, Pid target) {
  const int answer = call(target, Add{1}, std::chrono::hours{1});  // calls
  send(owner, answer);
}

void doze() {
  sleep_for(std::chrono::hours{1});  // sleeps
}

auto adder() {
  return server(0, [](int& sum, Call<Add> add) { add.reply(sum += add->amount); });  // serves
}

[[gnu::noinline]] void take_turns(Pid owner) {
  send(owner, Started{});
  for (;;) yield();  // yields
}

bool all_others_are_parked() {
  return std::ranges::count_if(processes(), [](const ProcessInfo& info) { return !info.waits_in; }) == 1;
}

// Inlined, so that a test can stop in an inline frame.
[[gnu::always_inline]] inline void trap() { std::raise(SIGTRAP); }

Pid announce(std::string_view name, Pid pid) {
  std::cout << "pid of " << name << ": " << pid << std::endl;  // Flushed, for gdb to read.
  return pid;
}

void show_waiting_processes() {
  const Pid root = announce("root", self());
  const Pid account = announce("account", spawn({.label = "account"}, keep_account, root, 1000));
  const Pid idle = announce("idle", spawn({.label = "idle"}, adder()));
  announce("caller", spawn({.label = "caller"}, ask, root, root));
  announce("unlabelled", spawn(doze));
  announce("unruly", spawn({.label = "two\nlines \x1b[31m \xff"}, doze));
  announce("ended", spawn([] {}));
  while (!all_others_are_parked()) yield();
  trap();

  send(account, 3);
  receive([](Call<Add> add) { add.reply(add->amount); });
  int sum = call(idle, Add{7});
  for (int answers = 0; answers < 2; ++answers) sum += receive<int>();
  std::cout << "sum " << sum << '\n';
}

// Only in a simulation does a runnable process stay so: a real runtime would start a spare worker for it.
void show_runnable_processes() {
  const Pid root = announce("root", self());
  const Pid roused = announce("roused", spawn({.label = "roused"}, adder()));
  sleep_for(std::chrono::seconds{1});  // Virtual time moves on only when all the others wait.
  const Pid yielder = announce("yielder", spawn({.label = "yielder"}, take_turns, root));
  receive<Started>();
  kill(roused);
  announce("newborn", spawn({.label = "newborn"}, [root] { send(root, 5); }));
  trap();

  kill(yielder);
  std::cout << "sum " << receive<int>() << '\n';
}

void show_a_crowd() {
  for (int count = 0; count < 100'000; ++count) call(spawn({.label = "one of a crowd"}, adder()), Add{1});
  trap();
}

}  // namespace

// gdb's gcore leaves out any mapping that has a guard marker in it. Refused one, errand protects the page instead.
extern "C" int madvise(void* address, std::size_t size, int advice) noexcept {
  constexpr int guard_install = 102;
  if (refuses_guard_markers && advice == guard_install) return errno = EINVAL, -1;
  return static_cast<int>(syscall(SYS_madvise, address, size, advice));
}

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "real";
  refuses_guard_markers = argc > 2 && std::string_view{argv[2]} == "without_guard_markers";
  if (mode == "simulated") {
    simulate(1, show_runnable_processes);
  } else {
    run({.workers = 2}, mode == "crowd" ? show_a_crowd : show_waiting_processes);
  }
}
