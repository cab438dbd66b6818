#pragma once

#include <errand/inspect.hpp>

namespace errand::detail {

class System;

void add_stats(System& system, Stats& sum);

}  // namespace errand::detail
