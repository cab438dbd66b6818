#pragma once

#include <cstdint>

namespace errand::detail {

// How the CPU rounds, flushes and traps in floating point. It leaves out the flags that arithmetic raises.
class FloatMode {
 public:
  bool operator==(const FloatMode&) const = default;

  // Writing costs more than reading.
  void restore() const noexcept {
    if (current() != *this) [[unlikely]] {
      write();
    }
  }

#if defined(__x86_64__)
  static constexpr bool kept_by_boost = true;

  static FloatMode current() noexcept {
    constexpr std::uint32_t flags = 0x3f;
    FloatMode mode;
    mode.sse_ = __builtin_ia32_stmxcsr() & ~flags;
    asm volatile("fnstcw %0" : "=m"(mode.x87_));
    return mode;
  }

 private:
  void write() const noexcept { asm volatile("ldmxcsr %0; fnclex; fldcw %1" : : "m"(sse_), "m"(x87_)); }

  std::uint32_t sse_ = 0;
  std::uint16_t x87_ = 0;
#elif defined(__aarch64__)
  static constexpr bool kept_by_boost = false;

  static FloatMode current() noexcept {
    FloatMode mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode.fpcr_));
    return mode;
  }

 private:
  void write() const noexcept { asm volatile("msr fpcr, %0" : : "r"(fpcr_)); }

  std::uint64_t fpcr_ = 0;
#else
#error "errand runs on x86-64 and AArch64"
#endif
};

}  // namespace errand::detail
