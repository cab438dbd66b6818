#pragma once

#include "report.hpp"

namespace bench {

// An SVG of errand's lead on each row that counts toward the mean, as a bar for each number of workers.
void draw_chart(std::ostream& out, std::span<const Row> rows, std::span<const Contestant> contestants);

}  // namespace bench
