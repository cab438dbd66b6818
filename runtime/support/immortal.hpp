#pragma once

#include "support/memory_reserve.hpp"
#include "support/sanitizers.hpp"

namespace errand::detail {

// The object for a local static that is never destroyed, since threads and static Runtimes go on while the program
// exits. The static's guard publishes it, which ThreadSanitizer may not see.
template <class Make>
auto& immortal(Make make) {
  const Unwatched unwatched;
  return *insist([&] { return new auto(make()); });
}

}  // namespace errand::detail
