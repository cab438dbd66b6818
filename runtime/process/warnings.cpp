#include "process/warnings.hpp"

#include <mutex>

#include "process/describe.hpp"
#include "process/locked.hpp"
#include "process/system.hpp"

namespace errand::detail {

void Warnings::check_mailbox(Process& process) noexcept {
  const bool bounded = process.gate && process.gate->limits;
  if (bounded || process.queued() < system_.options.long_mailbox || system_.simulator != nullptr) return;
  if (std::exchange(process.warned_of_mailbox, true)) return;
  if_memory_allows([&] {
    std::string line = "the mailbox of " + describe(process) + " has grown to " + std::to_string(process.queued()) +
                       " messages; SpawnOptions::capacity would bound it";
    const std::lock_guard guard{lock_};
    waiting_lines_.push_back(std::move(line));
  });
  system_.scheduler.idle().watcher_bell().ring();
}

void Warnings::on_tick() noexcept {
  std::vector<std::string> lines;
  std::unique_lock lock{lock_};
  lines.swap(waiting_lines_);
  lock.unlock();
  for (const std::string& line : lines) system_.log.write(LogLevel::warning, [&] { return line; });
}

void Warnings::on_stall(Task& task, std::chrono::milliseconds length) noexcept {
  if (length < system_.options.long_hold) return;
  if_memory_allows([&] {
    std::unique_lock lock{task.lock};
    auto& process = static_cast<Process&>(task);
    if (process.phase == Process::Phase::ended || std::exchange(process.warned_of_hold, true)) return;
    const std::string who = describe(process);
    const CallSite last_wait = process.waiting_at;
    lock.unlock();
    system_.log.write(LogLevel::warning, [&] {
      return who + " has held its worker for " + describe(length) + " without waiting" +
             (last_wait.place.line() != 0 ? ", since " + describe(last_wait) : "") + "; use yield() or blocking()";
    });
  });
}

void Warnings::on_no_spare(const char* why) noexcept {
  system_.log.write(LogLevel::warning, [&] {
    return std::string{"every thread is held by a process that does not wait, and no more can start: "} + why;
  });
}

void note_many_arrivals(Process& process) noexcept {
  if (process.arrivals == 0) ++process.arrival_wraps;
  process.system->warnings.check_mailbox(process);
}

}  // namespace errand::detail
