#pragma once

#include <array>
#include <csignal>
#include <cstddef>

namespace errand::detail {

// Gives the calling thread somewhere to run a signal handler when the stack it is on has overflowed.
class SignalStack {
 public:
  SignalStack() noexcept {
    const stack_t stack{.ss_sp = memory_.data(), .ss_flags = 0, .ss_size = memory_.size()};
    sigaltstack(&stack, &previous_);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() { sigaltstack(&previous_, nullptr); }

 private:
  stack_t previous_{};
  std::array<std::byte, std::size_t{64} << 10> memory_;
};

}  // namespace errand::detail
