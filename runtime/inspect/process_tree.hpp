#pragma once

#include <string>

namespace errand::detail {

class System;

// What dump() prints for one runtime.
std::string process_tree(System& system);

}  // namespace errand::detail
