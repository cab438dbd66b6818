#include <array>
#include <errand/call_error.hpp>
#include <ostream>
#include <utility>

namespace errand {
namespace {

constexpr std::array kind_names{"timeout", "down", "overloaded", "refused", "no_reply"};

std::string describe(CallError::Kind kind, const Reason& reason, bool taken, const std::string& request_type) {
  std::string text = request_type + " failed: " + kind_names.at(kind);
  if (kind == CallError::down || kind == CallError::refused) text += " (" + to_string(reason) + ')';
  return text + (taken ? "; the request was taken" : "; the request was not taken");
}

}  // namespace

CallError::CallError(Kind kind, Reason reason, bool taken, const std::string& request_type)
    : std::runtime_error(describe(kind, reason, taken, request_type)),
      reason_(std::move(reason)),
      kind_(kind),
      taken_(taken) {}

std::ostream& operator<<(std::ostream& out, CallError::Kind kind) { return out << kind_names.at(kind); }

}  // namespace errand
