#pragma once

#include <cstdint>
#include <iosfwd>

namespace errand {

// Why a message will never be received. If it has a member `void on_drop(DropCause) noexcept`, that runs exactly once,
// and then Options::on_dead_letter. Both, and its destructor, may run inside anyone's send: they may send, but must
// not wait or take a lock that a sender might hold.
enum class DropCause : std::uint8_t {
  full,       // Its receiver's capacity or quota was used up.
  expired,    // Its time ran out first.
  unhandled,  // A server has no clause for its type.
  dead,       // Its receiver has ended.
};

std::ostream& operator<<(std::ostream& out, DropCause cause);

}  // namespace errand
