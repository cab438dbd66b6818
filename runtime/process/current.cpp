#include "process/current.hpp"

#include <errand/process.hpp>
#include <stdexcept>
#include <string>

namespace errand {
namespace {

constinit thread_local detail::System* system_of_thread = nullptr;

}  // namespace

// Never inlined, so that the thread is always the current one.
[[gnu::noinline]] detail::System* detail::current_system() noexcept {
  const Process* const process = current_process();
  return process != nullptr ? process->system : system_of_thread;
}

void detail::set_system_of_thread(System* system) noexcept { system_of_thread = system; }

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
