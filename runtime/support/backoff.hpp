#pragma once

namespace errand::detail {

inline void relax_cpu() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Paces a thread that polls for another's progress: it spins, then yields its core, then sleeps, so a preempted or
// lower-priority thread always gets to run.
class Backoff {
 public:
  void wait() noexcept;

 private:
  unsigned round_ = 0;
};

}  // namespace errand::detail
