#include "ledger.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

namespace stress {

bool is_resident(const void* address) {
  const auto page_size = static_cast<std::size_t>(getpagesize());
  const std::byte* const page =
      static_cast<const std::byte*>(address) - reinterpret_cast<std::uintptr_t>(address) % page_size;
  unsigned char state = 0;
  return mincore(const_cast<std::byte*>(page), page_size, &state) == 0 && (state & 1) != 0;
}

}  // namespace stress
