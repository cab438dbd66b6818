#pragma once

#include <fstream>
#include <stdexcept>
#include <string>

namespace tools {

// A number from a /proc status file, such as "VmRSS" (in KiB) or "Threads".
inline long status_field(const std::string& name, const std::string& path = "/proc/self/status") {
  std::ifstream status{path};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(name + ':')) return std::stol(line.substr(name.size() + 1));
  }
  throw std::runtime_error{path + " has no " + name};
}

// Resident memory and page tables, in bytes.
inline long memory_in_use() { return (status_field("VmRSS") + status_field("VmPTE")) * 1024; }

}  // namespace tools
