#pragma once

// A monitor is an entry in the target's `watchers`, under its lock, and one in the watcher's own `watching`. The
// second decides: a Down whose entry is gone is stale, wherever it has got to, and is never handed out.

#include "process/process.hpp"

namespace errand::detail {

// For an ended process: tells its watchers, and takes its own monitors off their targets.
void notify_watchers(Pid ended, const Ties& ties, const Reason& reason) noexcept;
void stop_watching(const Extras& extras) noexcept;

// For an envelope with the role `down`.
bool is_stale_down(const Process& self, Envelope& down) noexcept;
void claim_down(Process& self, Envelope& down) noexcept;

}  // namespace errand::detail
