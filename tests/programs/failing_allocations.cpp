// Makes each allocation of a simulated workload fail in turn. The run may throw, but must not abort or get stuck.

#include <cstdlib>
#include <errand/testing.hpp>

#include "use_everything.hpp"

namespace {

long allocations_until_failure = -1;

// False once `position` is past the last allocation.
bool fail_at(std::uint64_t seed, long position, long& throws) {
  try {
    errand::simulate(seed, {.trace = nullptr, .runtime = {.log = [](errand::LogLevel, const std::string&) {}}}, [&] {
      allocations_until_failure = position;
      use_everything();
    });
  } catch (const errand::Deadlock&) {
    throw;
  } catch (const std::exception&) {
    ++throws;
  }
  return std::exchange(allocations_until_failure, -1) < 0;
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  if (allocations_until_failure >= 0 && allocations_until_failure-- == 0) throw std::bad_alloc{};
  return std::malloc(size);
}

[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }

[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }

// These keep the library's pool of blocks out of the link, so that its allocations fail too.
void* errand::detail::allocate_block(std::size_t size) { return ::operator new(size); }

void errand::detail::free_block(void* block, std::size_t /*size*/) noexcept { ::operator delete(block); }

int main() {
  long failed = 0;
  long throws = 0;
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    for (long position = 0; fail_at(seed, position, throws); ++position) ++failed;
  }
  std::cout << failed << " allocations failed, and " << throws << " runs threw\n";
  return throws > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
