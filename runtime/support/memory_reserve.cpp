// The pieces are mapped but never touched, so they count against `ulimit -v` and the kernel's commit limit, and take
// no memory. They are under the mutex; their number is also read without it, as a hint.

#include "support/memory_reserve.hpp"

#include <sys/mman.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "support/atomic.hpp"

namespace errand::detail {
namespace {

constexpr std::size_t piece_size = std::size_t{2} << 20;  // glibc's malloc asks for a megabyte when it cannot grow.

constinit std::mutex reserve_mutex;
constinit std::array<void*, 16> pieces{};
constinit Atomic<std::size_t> pieces_held{0};

}  // namespace

void refill_memory_reserve() noexcept {
  if (pieces_held.load(relaxed) == pieces.size()) return;
  const std::lock_guard guard{reserve_mutex};
  for (std::size_t held = pieces_held.load(relaxed); held < pieces.size(); pieces_held.store(++held, relaxed)) {
    pieces[held] = mmap(nullptr, piece_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pieces[held] == MAP_FAILED) return;
  }
}

bool spend_memory_reserve() noexcept {
  const std::lock_guard guard{reserve_mutex};
  if (pieces_held.load(relaxed) == 0) return false;
  munmap(pieces[pieces_held.fetch_sub(1, relaxed) - 1], piece_size);
  return true;
}

void wait_for_memory(unsigned earlier_failures) noexcept {
  if (earlier_failures < 5000) return std::this_thread::sleep_for(std::chrono::milliseconds{1});
  std::fputs("errand: out of memory, and the reserve for ending processes is used up too\n", stderr);
  std::abort();
}

}  // namespace errand::detail
