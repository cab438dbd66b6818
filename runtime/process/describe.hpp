#pragma once

#include <chrono>
#include <span>
#include <string>

#include "process/log.hpp"
#include "process/process.hpp"

namespace errand::detail {

// `process <0.3.1> "label"`. The caller is the process, or holds its lock.
std::string describe(const Process& process);

// How long whoever stops a process waits before it says so, and between reminders.
inline constexpr std::chrono::seconds stop_patience{5};

// Logs that `stopper` still waits for these processes, and where the first few are.
void report_stragglers(Log& log, const std::string& stopper, std::span<const Pid> pids) noexcept;

}  // namespace errand::detail
