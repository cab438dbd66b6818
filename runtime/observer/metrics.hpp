#pragma once

#include <errand/inspect.hpp>
#include <string>

namespace errand::detail {

// In Prometheus's text format, version 0.0.4. It holds no text of the user's.
std::string as_metrics(const Stats& stats);

}  // namespace errand::detail
