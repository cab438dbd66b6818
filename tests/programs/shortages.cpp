// Runs out of memory or threads, under a limit that the test runner could not live with: shortages NAME

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <errand/errand.hpp>
#include <map>
#include <thread>
#include <vector>

#include "../../runtime/support/memory_reserve.hpp"
#include "use_everything.hpp"

namespace {

using namespace errand;
using namespace std::chrono_literals;

// Without iostreams, which may want memory.
void say(const char* what, const std::string& outcome) { std::printf("%s: %s\n", what, outcome.c_str()); }

void limit_address_space(rlim_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  limit.rlim_cur = std::min(bytes, limit.rlim_max);
  setrlimit(RLIMIT_AS, &limit);
}

void idle() { receive<char>(); }

Reason await(Ref ref) {
  return receive(when(field(&Down::ref, ref), [](const Down& down) { return down.reason; }));
}

void show_that_it_still_works() {
  say("afterwards", await(spawn_monitor([] {}).ref).what());
}

// Holds all the address space that is left, and whatever malloc had at hand.
class Hoard {
 public:
  Hoard() {
    mappings_.reserve(1 << 16);
    for (std::size_t size = 1 << 30; size >= 4096 && mappings_.size() < mappings_.capacity();) {
      void* const memory = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      memory != MAP_FAILED ? void(mappings_.emplace_back(memory, size)) : void(size /= 2);
    }
    for (std::size_t size = 1 << 20; size >= sizeof(void*); size = size > 1024 ? size / 2 : size - 8) {
      while (void* block = std::malloc(size)) blocks_ = new (block) void* {blocks_};
    }
  }
  Hoard(const Hoard&) = delete;
  ~Hoard() {
    while (blocks_ != nullptr) std::free(std::exchange(blocks_, *static_cast<void**>(blocks_)));
    for (const auto& [memory, size] : mappings_) munmap(memory, size);
  }

 private:
  std::vector<std::pair<void*, std::size_t>> mappings_;
  void* blocks_ = nullptr;
};

// Fills a mailbox that nobody reads, in the way that `post` says.
void flood(const SpawnOptions& options, void (*post)(Pid)) {
  run({.workers = 2}, [&] {
    const MonitoredPid hoarder = spawn_monitor(options, idle);
    const auto sender = [post, to = hoarder.pid] {
      for (;;) post(to);
    };
    say("the sender", await(spawn_monitor(sender).ref).what());
    kill(hoarder.pid);
    say("the receiver", await(hoarder.ref).what());
    show_that_it_still_works();
  });
}

void spawn_without_end() {
  run({.workers = 2, .log_level = LogLevel::off}, [] {
    const auto breeder = [] {
      for (;; yield()) spawn_link(server(0, [](char) {}));
    };
    say("the breeder", await(spawn_monitor(breeder).ref).what());
  });
}

// Everything that ends here has to tell someone, with no memory to be had but the reserve.
void end_everything_without_memory() {
  std::optional<Hoard> hoard;
  std::atomic<int> ended = 0;
  const auto counted = [&] {
    const std::shared_ptr<void> farewell{nullptr, [&](void*) { ++ended; }};
    send(parent(), true);
    idle();
  };
  run({.workers = 1, .stack_size = 65536}, [&] {
    trap_exits(true);
    const Supervisor tree = supervise({}, {supervisor("inner", {}, {child("leaf", idle).named(Name{"leaf"})})});
    Scope scope;
    std::vector<Pid> linked;
    for (int count = 0; count < 1000; ++count) {
      scope.spawn(counted);
      monitor(linked.emplace_back(spawn_link(counted)));
      send_after(linked.back(), 1h, count);
    }
    for (int count = 0; count < 2000; ++count) receive<bool>();
    const auto hear_of_one = [] { receive([](const Exit&) {}, [](const Down&) {}); };
    spawn_link([] {});
    hear_of_one();  // The first use of a type takes memory.
    // One more of these wants a longer list, larger than the whole reserve, which must not be spent on it.
    const Pid stalled = spawn(idle);
    for (int count = 0; count < (1 << 21); ++count) send_expiring(stalled, 1h, count);
    hoard.emplace();
    try {
      for (;;) send_expiring(stalled, 1h, 0);
    } catch (const std::bad_alloc&) {
    }
    for (const Pid pid : linked) kill(pid);
    for (int count = 0; count < 2000; ++count) hear_of_one();
  });
  hoard.reset();
  say("ended", std::to_string(ended));
}

void outlast_a_thief() {
  std::optional<Hoard> hoard;
  std::atomic<int> failures = 0;
  const std::jthread thief{[&] {
    while (failures < 50) std::this_thread::yield();
    hoard.reset();
  }};
  hoard.emplace();  // No runtime has been made, so there is no reserve.
  const auto block = detail::insist([&] { return ++failures, std::vector<char>(1 << 20); });
  say("bytes", std::to_string(block.size()));
}

// Memory vanishes at arbitrary moments. Any process may fail, but each has to end, and to be heard of.
void come_and_go() {
  long failures = 0;
  Runtime runtime{{.workers = 2, .log = [](LogLevel, const std::string&) {}}};
  runtime.run(use_everything);  // With memory, it must not throw.
  {
    const std::jthread thief{[](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(2ms)) {
        const Hoard hoard;
        std::this_thread::sleep_for(2ms);
      }
    }};
    // Each is larger than the last, or they would soon all fit in memory that the runtime already has.
    long size = 0;
    const auto attempt = [&] {
      Scope scope;
      for (long count = ++size; count > 0; --count) scope.spawn(use_everything);
      scope.join();
    };
    for (const auto limit = now() + 3s; now() < limit || failures < 20;) {
      try {
        runtime.run(attempt);
      } catch (const std::exception&) {
        ++failures;
      }
    }
  }
  limit_address_space(RLIM_INFINITY);  // The allocators keep the address space that they grew into.
  runtime.run(show_that_it_still_works);
}

// Only one stack of this size fits in the address space.
void wake_without_a_stack() {
  run({.workers = 1}, [] {
    const SpawnOptions large{.stack_size = std::size_t{512} << 20};
    const auto with_child = [] {
      auto scope = std::make_unique<Scope>();
      scope->spawn(idle);
      return scope;
    };
    const auto answer = [](Pid from) { send(from, true); };
    const Pid owner = spawn(large, server(with_child, answer));
    send(owner, self()), receive<bool>();
    Pid squatter;
    // A spare thread may still have that stack at hand, and the squatter then gets none.
    const auto has_stack = [](bool) { return true; };
    do {
      squatter = spawn_monitor(large, [=] { answer(parent()), idle(); }).pid;
    } while (!receive(has_stack, [](const Down&) { return false; }));
    send(owner, self());
    say("while the stack is taken", receive<bool>(50ms) ? "answered" : "waiting");
    kill(squatter);
    say("once it is free", receive<bool>(60s) ? "answered" : "waiting");
  });
}

void forbid_threads() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{1} << 40);
  pthread_setattr_default_np(&attributes);
}

void run_out_of_threads() {
  try {
    const Runtime runtime{{.workers = 4096}};
  } catch (const std::system_error& error) {
    say("a runtime", error.what());
  }
  std::atomic<bool> warned = false;
  const auto log = [&](LogLevel level, const std::string& line) {
    if (level != LogLevel::warning) return;
    say("a spare", line);
    warned = true;
  };
  run({.workers = 1, .log = log}, [&] {
    forbid_threads();
    say("a pinned process", await(spawn_monitor([] { spawn({.pinned = true}, idle); }).ref).what());
    say("a blocking job", await(spawn_monitor([] { blocking([] {}); }).ref).what());
    spawn([] {});
    while (!warned) std::this_thread::sleep_for(1ms);
    show_that_it_still_works();
  });
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  limit_address_space(1 << 30);
  const std::map<std::string, void (*)()> cases{
      {"send", [] { flood({}, [](Pid to) { send(to, 1); }); }},
      {"send_after", [] { flood({}, [](Pid to) { send_after(to, 1h, 1); }); }},
      {"send_expiring", [] { flood({}, [](Pid to) { send_expiring(to, 1h, 1); }); }},
      {"monitor", [] { flood({}, [](Pid to) { monitor(to); }); }},
      {"send_bounded",
       [] { flood({.capacity = 1UL << 40, .overflow = Overflow::drop_oldest}, [](Pid to) { send(to, 1); }); }},
      {"spawn", spawn_without_end},
      {"ending", end_everything_without_memory},
      {"thief", outlast_a_thief},
      {"come_and_go", come_and_go},
      {"stack", wake_without_a_stack},
      {"threads", run_out_of_threads},
  };
  for (int index = 1; index < argc; ++index) cases.at(argv[index])();
}
