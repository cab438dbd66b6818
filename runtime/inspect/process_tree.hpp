#pragma once

#include <string>

namespace errand::detail {

// The lines that dump() prints for processes().
std::string process_tree();

}  // namespace errand::detail
