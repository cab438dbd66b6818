#pragma once

#include <cstdint>
#include <errand/reason.hpp>
#include <iosfwd>
#include <stdexcept>
#include <string>

namespace errand {

class CallError : public std::runtime_error {
 public:
  enum Kind : std::uint8_t {
    timeout,
    down,        // The server had ended, or ended before it answered.
    overloaded,  // The server's mailbox was full.
    refused,     // By Call::fail(), or because a process called itself.
    no_reply,    // The Call was destroyed unanswered.
  };

  CallError(Kind kind, Reason reason, bool taken, const std::string& request_type);

  Kind kind() const noexcept { return kind_; }
  // Why the server ended (`down`) or refused (`refused`).
  const Reason& reason() const noexcept { return reason_; }
  // Whether a handler got the request. If not, none ever will, and it is safe to send again.
  bool taken() const noexcept { return taken_; }

 private:
  Reason reason_;
  Kind kind_;
  bool taken_;
};

std::ostream& operator<<(std::ostream& out, CallError::Kind kind);

}  // namespace errand
