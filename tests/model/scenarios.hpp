#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "memory_model.hpp"

namespace model {

struct Plan {
  std::string name;
  std::function<std::unique_ptr<Scenario>()> make;
  std::size_t threads;
  std::vector<Search> searches;
  // Memory orders that it depends on. With any one of them relaxed, a search must find a fault.
  std::vector<Weakening> needs{};
};

// One structure at a time.
std::vector<Plan> structure_plans();
// Processes that use the public interface, on real workers.
std::vector<Plan> runtime_plans();

}  // namespace model
