#pragma once

// Snapshots of running programs. A process or blocking job sees its own runtime, and any other thread every runtime.
// Nothing here waits or stops a process, so the parts of a snapshot are from slightly different moments.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <errand/pid.hpp>
#include <errand/wait_kind.hpp>
#include <iosfwd>
#include <map>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

namespace errand {

enum class ProcessState : std::uint8_t { running, runnable, waiting };

std::ostream& operator<<(std::ostream& out, ProcessState state);

struct ProcessInfo {
  Pid pid;
  std::string label;
  std::string name;  // Empty if it has none, and the first in order if it has several.
  Pid parent;
  std::optional<Pid> supervisor;  // Or pool.
  std::vector<Pid> links;         // At most 10,000 are listed.

  ProcessState state = ProcessState::running;
  bool exiting = false;  // It has had a fatal signal.
  // Where it waits, or last waited. The line is zero if that is unknown.
  std::source_location location;
  // These three are set while it is waiting.
  std::optional<WaitKind> waits_in;
  std::vector<std::string> waits_for;  // The types that a receive names ("any message" for all), or that of a call.
  bool uninterruptible = false;

  // The messages in its mailbox. Some that were cancelled or evicted count too, unless it is waiting with 10,000 at
  // most.
  std::size_t queued = 0;
  // At most 10,000 of them. Unless it is waiting, only those that have come since it last looked.
  std::map<std::string, std::size_t> queued_by_type;
  std::uint64_t messages = 0;   // All that have reached its mailbox.
  std::uint64_t io_events = 0;  // The parts of I/O operations that it has run.
};

// In Pid order.
std::vector<ProcessInfo> processes();
// Nothing if it has ended. The process may be of any runtime.
std::optional<ProcessInfo> process_info(Pid pid);

struct Stats {
  // At this moment.
  std::size_t processes = 0;
  std::size_t queued = 0;
  std::size_t timers = 0;  // Delayed messages that are not due yet.
  unsigned workers = 0;

  // Since the runtime started. These never fall.
  std::uint64_t spawned = 0;
  std::uint64_t messages = 0;  // That reached a mailbox, which the reply to a call() does not.
  struct Drops {
    std::uint64_t full = 0;
    std::uint64_t expired = 0;
    std::uint64_t unhandled = 0;
    std::uint64_t dead = 0;
  } drops;
  std::uint64_t crashes = 0;  // Exits with a reason other than `normal` or `shutdown`.
  std::uint64_t restarts = 0;
  std::uint64_t steals = 0;  // Times that a worker took processes from another.
  // The time that each worker had processes to run, sampled every millisecond. Spare threads come after the others.
  std::vector<std::chrono::nanoseconds> busy;
};

// It visits every process, so that sending need not count in a shared place.
Stats stats();

// Prints a line for each process, indented under its parent, and then a line of the stats.
void dump(std::ostream& out);

}  // namespace errand
