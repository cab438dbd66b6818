#pragma once

#include <errand/inspect.hpp>

#include "process/process.hpp"

namespace errand::detail {

// Needs the lock of a process that has not ended.
ProcessInfo snapshot_of(const Process& process);

}  // namespace errand::detail
