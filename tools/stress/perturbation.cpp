#include "perturbation.hpp"

#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <vector>

#include "round.hpp"

namespace stress {
namespace {

std::atomic<long> next_pause{0};  // In nanoseconds. Zero gives up the core without sleeping.

void hold_up(int /*signal*/) {
  const int saved = errno;
  const timespec pause{.tv_sec = 0, .tv_nsec = next_pause.load(std::memory_order_relaxed)};
  pause.tv_nsec == 0 ? sched_yield() : nanosleep(&pause, nullptr);
  errno = saved;
}

std::vector<pid_t> other_threads() {
  std::vector<pid_t> threads;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/task"}) {
    const pid_t thread = std::stoi(entry.path().filename());
    if (thread != gettid() && thread != getpid()) threads.push_back(thread);
  }
  return threads;
}

void perturb(const std::stop_token& stop, std::uint64_t seed) {
  for (Dice dice{seed, 0}; !stop.stop_requested();) {
    const std::vector<pid_t> threads = other_threads();
    for (int blows = 0; blows < 8 && !threads.empty(); ++blows) {
      // Now and then long enough for the watchdog to call the thread stalled.
      const std::size_t longest = dice.one_in(50) ? 5'000'000 : 100'000;
      next_pause.store(dice.one_in(3) ? 0 : static_cast<long>(dice.below(longest)), std::memory_order_relaxed);
      tgkill(getpid(), threads[dice.below(threads.size())], SIGUSR1);
      std::this_thread::sleep_for(std::chrono::microseconds{20});
    }
  }
}

}  // namespace

std::jthread start_perturbation(std::uint64_t seed) {
  struct sigaction action {};
  action.sa_handler = &hold_up;
  sigaction(SIGUSR1, &action, nullptr);
  return std::jthread{perturb, seed};
}

}  // namespace stress
