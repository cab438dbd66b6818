#pragma once

#include <chrono>
#include <errand/inspect.hpp>
#include <span>
#include <string>

#include "process/log.hpp"
#include "process/process.hpp"

namespace errand::detail {

// `file:line`, and `1.5 ms`.
std::string describe(CallSite site);
std::string describe(std::chrono::nanoseconds time);

// `process <0.3.1> "label"`. The caller is the process, or holds its lock.
std::string describe(const Process& process);
// That, and where it waits, for what, and what is in its mailbox.
std::string describe(const ProcessInfo& info);

// How long whoever stops a process waits before it says so, and between reminders.
inline constexpr std::chrono::seconds stop_patience{5};

// A simulation would never come to rest, and so never report the deadlock, if the reminders went on for ever.
inline Instant next_reminder(unsigned reminders_given) noexcept {
  return reminders_given >= 12 && VirtualWorld::of_thread() != nullptr ? never : clock_now() + stop_patience;
}

// Logs that `stopper` still waits for these processes, and where the first few are.
void report_stragglers(Log& log, const std::string& stopper, std::span<const Pid> pids);

}  // namespace errand::detail
