#pragma once

#include <string>

namespace plugin {

struct Greeting {
  std::string text;
};

// A process body: answers one Greeting, to its parent.
[[gnu::visibility("default")]] void greet();

}  // namespace plugin
