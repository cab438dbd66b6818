#pragma once

// What a supervised process tells its parent.

#include <errand/pid.hpp>

namespace errand::detail {

struct ChildReady {
  using InternalMessage = void;
  Pid pid;
};

// A pool's worker has nothing left in its mailbox.
struct WorkerIdle {
  using InternalMessage = void;
  Pid pid;
};

}  // namespace errand::detail
