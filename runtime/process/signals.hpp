#pragma once

// Exit signals and links. A signal takes effect under the target's lock, in the sender's thread, so it keeps its place
// among that sender's messages.

#include <errand/links.hpp>
#include <optional>

#include "process/locked.hpp"

namespace errand::detail {

// Marks the process to end at its current or next wait, unless it has a reason already.
void doom(Locked& process, const Reason& reason) noexcept;

// For the process itself: fixes the reason that it will end with, which is `own` unless a signal came first.
Ending seal_fate(Process& self, const Reason& own) noexcept;

void send_exit_from(Pid from, Pid to, const Reason& reason);

// Tells the processes that an ended one was linked to.
void notify_links(Pid ended, const Ties& ties, const Reason& reason) noexcept;

// A scope's child fails as over a link, except that the scope can take the signal back until the owner notices it.
void signal_scope_failure(Pid owner, Ref scope, Pid child, const Reason& reason) noexcept;
// Takes back the fatal signals of a scope's children, and returns the first.
std::optional<Reason> withdraw_scope_failures(Process& self, Ref scope) noexcept;
// The scope, if any, whose child's Exit message is still queued.
Ref scope_of_queued_exit(Process& self, Pid child) noexcept;
void forget_queued_exit(Process& self, Pid child) noexcept;

}  // namespace errand::detail
