#pragma once

#include <chrono>
#include <cstdint>
#include <errand/time.hpp>
#include <string>

namespace errand {

// Who is restarted along with a child. The others are stopped last first, and then all start in order.
enum class Strategy : std::uint8_t {
  one_for_one,   // Nobody.
  one_for_all,   // All its siblings.
  rest_for_one,  // The siblings that come after it.
};

// Which of a child's ends lead to a restart.
enum class Restart : std::uint8_t {
  permanent,  // All.
  transient,  // All but `normal` and `shutdown`.
  temporary,  // None, not even a sibling's. The supervisor forgets it once it has ended.
};

// What to do when a child ends with a given type of exception.
enum class Directive : std::uint8_t {
  restart,
  stop,      // The child stays down until restart_child().
  escalate,  // The supervisor stops its children and ends with this child's reason.
  resume,    // A server takes its next message, with the state as the handler left it.
};

struct SupervisorOptions {
  Strategy strategy = Strategy::one_for_one;
  // With more restarts than this in one period, the supervisor stops its children and ends with `shutdown`.
  int max_restarts = 3;
  TimeLimit period = std::chrono::seconds{5};
  // Names the supervisor in reports. A nested one goes by its id.
  std::string label{};
};

}  // namespace errand
