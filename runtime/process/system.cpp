#include "process/system.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "process/current.hpp"
#include "process/describe.hpp"
#include "process/locked.hpp"
#include "process/signals.hpp"
#include "support/cpu_count.hpp"
#include "support/memory_reserve.hpp"

namespace errand::detail {
namespace {

constexpr unsigned max_workers = 4096;
constexpr unsigned max_spare_workers = 4096;

unsigned cpus() {
  static const unsigned count = usable_cpus();
  return count;
}

void check_range(std::size_t value, std::size_t low, std::size_t high, const char* option,
                 std::string_view context = {}) {
  if (value >= low && value <= high) return;
  throw std::invalid_argument{"errand: " + std::string{context} + option + " is " + std::to_string(value) +
                              ", but must be from " + std::to_string(low) + " to " + std::to_string(high)};
}

Options checked(Options options) {
  Carrier::check_platform();
  refill_memory_reserve();
  if (options.workers == 0) options.workers = std::min(usable_cpus(), max_workers);
  check_range(options.workers, 1, max_workers, "Options::workers");
  check_range(options.stack_size, min_stack_size, max_stack_size, "Options::stack_size");
  check_range(options.max_processes, 1, slot_count, "Options::max_processes");
  check_range(options.blocking_threads, 1, max_workers, "Options::blocking_threads");
  return options;
}

}  // namespace

void check_spawn_options(const SpawnOptions& options, std::string_view context) {
  if (options.capacity == 0)
    throw std::invalid_argument{"errand: " + std::string{context} + "SpawnOptions::capacity must not be zero"};
  if (options.stack_size != 0) {
    check_range(options.stack_size, min_stack_size, max_stack_size, "SpawnOptions::stack_size", context);
  }
}

System::System(Options chosen, const Host* host)
    : options(checked(std::move(chosen))),
      simulator(host != nullptr ? host->simulator : nullptr),
      log(options.log, options.log_level),
      table(*this, options.max_processes, options.workers),
      blocking(options.blocking_threads),
      scheduler(host != nullptr ? host->fibers : own_fibers_, {.workers = options.workers,
                                                               .max_spares = host != nullptr ? 0 : max_spare_workers,
                                                               .max_spinners = cpus() / 2,
                                                               .own_threads = host == nullptr}),
      pinned(own_fibers_) {
  if (host == nullptr) watchdog_.emplace(scheduler, warnings);
}

void System::stop() noexcept {
  if (const Process* process = current_process(); process != nullptr && process->system == this) {
    std::fputs("errand: a Runtime was destroyed by one of its own processes, which it would wait for\n", stderr);
    std::abort();
  }
  begin_stop();
  awaited_process_ended();
  while (!all_ended_.wait(real_now() + stop_patience)) {
    if_memory_allows([&] { report_stragglers(log, "the runtime", living()); });
  }
}

void System::await_at_shutdown(Process& process) noexcept {
  if (!std::exchange(process.awaited_by_shutdown, true)) awaited_.fetch_add(1, relaxed);
}

void System::awaited_process_ended() noexcept {
  if (awaited_.fetch_sub(1, acq_rel) == 1) all_ended_.ring();
}

void System::begin_stop() noexcept {
  become_quiet();
  stopping_.store(true, relaxed);
  for_each_record([this](Locked& process) {
    if (process->phase == Process::Phase::ended) return;
    await_at_shutdown(*process);
    doom(process, Reason::killed());
  });
}

std::vector<Pid> System::living() {
  std::vector<Pid> pids;
  for_each_record([&](const Locked& process) {
    if (process->phase != Process::Phase::ended) pids.push_back(process->id);
  });
  return pids;
}

}  // namespace errand::detail
