#pragma once

#include <span>
#include <string>
#include <vector>

#include "observer/census.hpp"
#include "process/tally.hpp"

namespace errand::detail {

// The JSON that page/observer.js draws.
std::string page_state(Instant time, const Stats& stats, std::span<const Census::Entry> entries,
                       std::vector<Tally::Crash> crashes);

}  // namespace errand::detail
