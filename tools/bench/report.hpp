#pragma once

#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "contestants.hpp"

namespace bench {

// One figure of one workload, with each number of workers.
struct Row {
  // A median for each contestant that has the workload. errand's is the first.
  struct Heat {
    int workers;
    std::vector<std::optional<double>> medians;
  };

  std::string label;
  std::vector<Heat> heats{};
  bool in_mean = false;
};

// How errand did beside the best of its peers.
struct Lead {
  const Contestant* peer;
  double ratio;
};

std::optional<Lead> lead_of(const Row::Heat& heat, std::span<const Contestant> contestants);

// As Markdown, without the columns that would be empty.
void print_table(std::ostream& out, std::string_view title, std::span<const Row> rows,
                 std::span<const Contestant> contestants);

}  // namespace bench
