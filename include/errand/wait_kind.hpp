#pragma once

#include <cstdint>
#include <iosfwd>

namespace errand {

// What a waiting process is in; see <errand/inspect.hpp>.
enum class WaitKind : std::uint8_t { receive, server, call, send_wait, sleep, blocking, scope, io };

std::ostream& operator<<(std::ostream& out, WaitKind kind);

}  // namespace errand
