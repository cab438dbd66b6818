#include <errand/time.hpp>

#include "support/clock.hpp"

namespace errand {

std::chrono::steady_clock::time_point now() noexcept { return detail::clock_now(); }

}  // namespace errand
