#pragma once

#include <errand/pid.hpp>

namespace errand {

// Says that the operation whose PendingIo has this Ref has ended; see <errand/asio.hpp>.
struct IoDone {
  static constexpr bool essential = true;

  Ref ref;
};

}  // namespace errand
