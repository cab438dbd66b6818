// Faults that end the program or change its limits, and so cannot happen inside the test runner: faults NAME

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <csignal>
#include <errand/errand.hpp>
#include <iostream>
#include <map>
#include <vector>

namespace {

using namespace errand;

constexpr unsigned madv_guard_install = 102;

// Makes the kernel answer MADV_GUARD_INSTALL with `error` and do nothing: EINVAL as before Linux 6.13, or success as
// some emulators do.
void intercept_guard_markers(unsigned error) {
  std::array<sock_filter, 6> filter{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, madv_guard_install, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{filter.size(), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    throw std::runtime_error{"cannot install a seccomp filter"};
  }
}

void has_guard_markers() {
  void* const page = mmap(nullptr, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (madvise(page, 1, madv_guard_install) != 0) throw std::runtime_error{"no guard markers"};
}

template <std::size_t FrameSize>
[[gnu::noinline]] void recurse(long depth) {
  std::array<char, FrameSize> frame;
  asm volatile("" : : "r"(frame.data()) : "memory");
  if (depth > 0) recurse<FrameSize>(depth - 1);
  asm volatile("" : : "r"(frame.data()) : "memory");
}

void run_child(const SpawnOptions& options, void (*body)()) {
  run([&] {
    spawn_monitor(options, body);
    receive<Down>();
  });
}

void overflow() {
  run_child({.label = "deep", .stack_size = 65536}, [] { recurse<100>(1'000'000); });
}

// Spawns until a process gets no stack, and then shows that the runtime still works.
void exhaust_stacks() {
  run({.workers = 2, .log = [](LogLevel, const std::string&) {}}, [] {
    std::vector<Pid> parked;
    for (bool started = true; started;) {
      parked.push_back(spawn_monitor([] {
                         send(parent(), true);
                         receive<int>();
                       }).pid);
      started =
          receive([](bool) { return true; }, [](const Down& down) { return std::cout << down.reason << '\n', false; });
    }
    parked.pop_back();
    for (const Pid pid : parked) send(pid, 0);
    for (std::size_t count = 0; count < parked.size(); ++count) receive<Down>();
    spawn_monitor([] {});
    std::cout << "afterwards: " << receive<Down>().reason << '\n';
  });
}

void wait_in_destructor() {
  struct Waits {
    ~Waits() { sleep_for(std::chrono::hours{1}); }
  };
  run_child({.label = "careless"}, [] {
    const Waits waits;
    kill(self());
  });
}

void write_to_null() {
  run_child({}, [] {
    static int* volatile nowhere = nullptr;
    *nowhere = 1;
  });
}

void flood_the_log() {
  run([] {
    for (int count = 0; count < 5000; ++count) spawn_monitor([] { quit(Reason::error("again")); });
    for (int count = 0; count < 5000; ++count) receive<Down>();
  });
}

void destroy_own_runtime() {
  auto* const runtime = new Runtime;
  runtime->run([=] { delete runtime; });
}

// As Rust's panics are: an exception with no C++ header in front of it.
void throw_foreign_exception() {
  run_child({.label = "stranger"}, [] {
    static struct {
      std::array<long, 32> junk;
      _Unwind_Exception exception;
    } thrown{};
    thrown.junk.fill(0x4141);
    thrown.exception.exception_class = 0x4d4f5a0052555354;
    _Unwind_RaiseException(&thrown.exception);
  });
}

[[gnu::noinline]] void signal_at_each_depth(const char* top) {
  std::array<char, 200> frame;
  asm volatile("" : : "r"(frame.data()) : "memory");
  if (top - frame.data() > 50'000) std::raise(SIGUSR1);
  if (top - frame.data() < 1'000'000) signal_at_each_depth(top);
  std::cout << "the handler was skipped\n";
}

void overflow_by_signal_frame() {
  std::signal(SIGUSR1, [](int) {});
  run_child({.stack_size = 65536}, [] {
    const char top = 0;
    signal_at_each_depth(&top);
  });
}

void install_one_shot_handler() {
  struct sigaction action {};
  action.sa_handler = [](int) {
    static int calls = 0;
    if (++calls > 1) _exit(7);
  };
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);
}

void exit_among_parked_processes() {
  run([] {
    const Pid holder = spawn([] {
      const auto only_on_this_stack = std::make_unique<std::string>(100, 'x');
      send(parent(), true);
      receive<int>();
      std::cout << *only_on_this_stack;
    });
    receive<bool>();
    send(holder, std::string(100, 'y'));
    blocking([] { std::exit(0); });
  });
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)()> steps{
      {"old_kernel", [] { intercept_guard_markers(EINVAL); }},
      {"lying_kernel", [] { intercept_guard_markers(0); }},
      {"small_address_space",
       [] {
         const rlimit limit{1 << 30, 1 << 30};
         setrlimit(RLIMIT_AS, &limit);
       }},
      {"own_segv_handler", [] { std::signal(SIGSEGV, [](int) { _exit(7); }); }},
      {"one_shot_segv_handler", install_one_shot_handler},
      {"ignore_segv", [] { std::signal(SIGSEGV, SIG_IGN); }},
      {"raise_segv", [] { run_child({}, [] { std::raise(SIGSEGV); }); }},
      {"overflow_by_signal_frame", overflow_by_signal_frame},
      {"foreign_exception", throw_foreign_exception},
      {"pthread_exit", [] { run_child({}, [] { pthread_exit(nullptr); }); }},
      {"exit_among_parked_processes", exit_among_parked_processes},
      {"leak",
       [] {
         run_child({}, [] {
           for (int count = 0; count < 100; ++count) asm volatile("" : : "r"(new int[10]) : "memory");  // NOLINT
         });
       }},
      {"has_guard_markers", has_guard_markers},
      {"overflow", overflow},
      {"overflow_pinned", [] { run_child({.pinned = true}, [] { recurse<100>(1'000'000); }); }},
      {"overflow_in_one_frame", [] { run_child({}, [] { recurse<2'000'000>(0); }); }},
      {"exhaust_stacks", exhaust_stacks},
      {"wait_in_destructor", wait_in_destructor},
      {"write_to_null", write_to_null},
      {"flood_the_log", flood_the_log},
      {"destroy_own_runtime", destroy_own_runtime},
      {"use_after_free",
       [] {
         run_child({}, [] {
           send(self(), 1);
           const volatile int* const dangling = receive([](const int& number) { return &number; });
           std::cout << *dangling;
         });
       }},
      {"data_race",
       [] {
         run([] {
           static int unguarded = 0;
           static std::atomic<int> turn = 0;
           // Neither waits, so they run on two threads, and relaxed accesses order nothing.
           const auto race = [](int own) {
             while (turn.load(std::memory_order_relaxed) != own) {
             }
             ++unguarded;
             turn.store(own + 1, std::memory_order_relaxed);
             while (turn.load(std::memory_order_relaxed) != 2) {
             }
           };
           Scope scope;
           scope.spawn(race, 0);
           scope.spawn(race, 1);
           scope.join();
           std::cout << unguarded;
         });
       }},
  };
  for (int index = 1; index < argc; ++index) steps.at(argv[index])();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
