#pragma once

#include <source_location>

namespace errand::detail {

// As a last parameter with the default `{}`, this is where the function was called. Reports say that a process waits
// there.
struct CallSite {
  constexpr CallSite(std::source_location location = std::source_location::current()) noexcept : place(location) {}
  static constexpr CallSite unknown() noexcept { return std::source_location{}; }

  std::source_location place;
};

}  // namespace errand::detail
