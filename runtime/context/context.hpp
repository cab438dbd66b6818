#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "context/float_mode.hpp"

namespace errand::detail {

class Carrier;

// A flow of control that can be suspended on one thread and resumed on another.
class Context {
 public:
  // Gets the carrier that first switches to the context, and never returns.
  using Entry = void (*)(Carrier&);

  Context(std::span<std::byte> stack, Entry entry) noexcept;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  // The frames on the stack are abandoned, not unwound.
  ~Context();

  std::span<std::byte> stack() const noexcept { return stack_; }
  // Starts to load the innermost frames of a suspended context, all at once.
  void prefetch_frames() const noexcept {
    const auto* const innermost = static_cast<const std::byte*>(resume_point_);
    const std::ptrdiff_t size = std::min<std::ptrdiff_t>(stack_.data() + stack_.size() - innermost, 2048);
    for (std::ptrdiff_t offset = 0; offset < size; offset += 64) __builtin_prefetch(innermost + offset);
  }

 private:
  friend Carrier;
  friend struct DebuggerMap;
  Context() = default;

  void* resume_point_ = nullptr;
  Entry entry_ = nullptr;  // Null for a thread's own context.
  std::span<std::byte> stack_;
  void* sanitizer_state_ = nullptr;
};

// The thread under the contexts. Only that thread touches it.
class Carrier {
 public:
  // Throws if this program runs in a way that rules out switching stacks.
  static void check_platform();

  // Makes the calling thread this carrier, running in home().
  void adopt_thread() noexcept;

  // Suspends the running context and resumes `next`. It returns when someone switches back, with the carrier that
  // did: `this` may by then be another thread's.
  Carrier& switch_to(Context& next) noexcept { return sanitized_ ? leave_for<true>(next) : leave_for<false>(next); }

  // Gives the running context the floating-point mode that the thread began with.
  void reset_float_mode() const noexcept { float_mode_.restore(); }

  Context& home() noexcept { return home_; }
  Context& running() const noexcept { return *running_; }

 private:
  friend Context;

  // The Itanium C++ ABI's __cxa_eh_globals. The ABI keeps one per thread; each context needs its own.
  struct ExceptionState {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

  template <bool Sanitized>
  Carrier& leave_for(Context& next) noexcept;
  template <bool Sanitized>
  void arrive(void* resume_point_of_previous, const ExceptionState& exceptions) noexcept;

  Context* running_ = nullptr;
  Context* target_ = nullptr;
  void* exceptions_ = nullptr;
  FloatMode float_mode_;
  bool sanitized_ = false;
  Context home_;
};

}  // namespace errand::detail
