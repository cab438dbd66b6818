#include "process/current.hpp"

#include <errand/process.hpp>
#include <stdexcept>
#include <string>

namespace errand {

void detail::throw_outside_process(const char* call) {
  throw std::logic_error{std::string{"errand::"} + call +
                         " was called outside a process; start one with errand::run or Runtime::spawn"};
}

Pid self() { return detail::require_process("self").id; }

Pid parent() { return detail::require_process("parent").parent; }

// Outside a process there is nothing to interrupt, so an object with a guarded destructor may be destroyed anywhere.
Uninterruptible::Uninterruptible() noexcept {
  if (detail::Process* process = detail::current_process()) ++process->shields;
}

Uninterruptible::~Uninterruptible() {
  if (detail::Process* process = detail::current_process()) --process->shields;
}

}  // namespace errand
