#include <cfenv>

#include "harness.hpp"

namespace test {
namespace {

// Flushes numbers that are too small to zero, as code built with -ffast-math does.
void flush_to_zero() {
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000);
#else
  asm volatile("msr fpcr, %0" : : "r"(std::uint64_t{1} << 24));
#endif
}

bool flushes() {
  const volatile double tiny = 1e-300;
  return tiny * 1e-10 == 0;
}

TEST_CASE("flush-to-zero and traps stay with the process that set them") {
  run_on_each([] {
    for (int count = 0; count < 20; ++count) {
      const Pid child = spawn([] {
        const bool began_clean = !flushes() && fegetexcept() == 0;
        flush_to_zero();
        feenableexcept(FE_DIVBYZERO);
        send(parent(), began_clean);
        receive<Go>();
        send(parent(), flushes());
      });
      CHECK(receive<bool>());
      CHECK(!flushes());
      send(child, Go{});
      CHECK(receive<bool>());
    }
  });
}

}  // namespace
}  // namespace test
