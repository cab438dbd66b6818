#pragma once

#include <csignal>
#include <cstddef>
#include <span>

namespace errand::detail {

// Gives the calling thread somewhere to run a signal handler when the stack it is on has overflowed.
class SignalStack {
 public:
  static constexpr std::size_t size = std::size_t{64} << 10;

  explicit SignalStack(std::span<std::byte, size> memory) noexcept {
    const stack_t stack{.ss_sp = memory.data(), .ss_flags = 0, .ss_size = size};
    sigaltstack(&stack, &previous_);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() { sigaltstack(&previous_, nullptr); }

 private:
  stack_t previous_{};
};

}  // namespace errand::detail
