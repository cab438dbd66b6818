#pragma once

// An exit signal ends a process at its current or next wait, by unwinding its stack, or when its body returns. The
// first reason stands. Nothing here waits, and all but kill() need a process.

#include <errand/pid.hpp>
#include <errand/reason.hpp>
#include <utility>

namespace errand {

namespace detail {

// What ends a process. It derives from nothing, so that `catch (const std::exception&)` passes it by.
struct Unwind {};

void prepare_to_quit(const Reason& reason);

}  // namespace detail

// What a process that traps exits gets in place of an exit signal.
struct Exit {
  static constexpr bool essential = true;

  Pid from;
  Reason reason;
};

// Says that a monitored process has ended. It follows everything that process sent.
struct Down {
  static constexpr bool essential = true;

  Ref ref;
  Pid pid;
  Reason reason;
};

// When either of two linked processes ends, the other gets an exit signal with its reason. Linking twice makes one
// link. Linking to a process that has ended gives the signal `noproc`.
void link(Pid pid);
// Once this returns, that link cannot end the caller. An Exit message that is already queued stays.
void unlink(Pid pid);

// Turns exit signals, other than kill(), into Exit messages. Returns the previous setting.
bool trap_exits(bool trap = true);

// Unless it traps exits, the process ends with `reason`. It ignores `normal`, except from itself.
void send_exit(Pid pid, const Reason& reason);
// Ends the process with the reason `killed`. It cannot be trapped, and works from any thread.
void kill(Pid pid) noexcept;
// Ends the calling process by unwinding.
[[noreturn, gnu::always_inline]] inline void quit(Reason reason = Reason::normal()) {
  detail::prepare_to_quit(Reason{std::move(reason)});  // A destructor that is left to run would slow the throw.
  throw detail::Unwind{};
}

// The caller gets exactly one Down when the process ends: at once, with `noproc`, if it already has.
Ref monitor(Pid pid);
// No Down for this monitor is received afterwards, even one that was already queued.
void demonitor(Ref ref);

}  // namespace errand
