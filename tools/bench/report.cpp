#include "report.hpp"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <cmath>
#include <iomanip>
#include <locale>
#include <sstream>

namespace bench {
namespace {

using Line = std::vector<std::string>;

struct WithCommas : std::numpunct<char> {
  std::string do_grouping() const override { return "\3"; }
};

std::string to_text(double value) {
  std::ostringstream text;
  text.imbue({std::locale::classic(), new WithCommas});
  text << std::fixed << std::setprecision(value < 20 ? 1 : 0) << value;
  return text.str();
}

std::string cell(const Row& row, auto figure_of) {
  Line parts;
  for (const Row::Heat& heat : row.heats) {
    if (const std::optional<double> figure = figure_of(heat)) parts.push_back(to_text(*figure));
  }
  return boost::join(parts, " / ");
}

void print_aligned(std::ostream& out, std::vector<Line> lines) {
  for (std::size_t column = 0; column < lines.front().size(); ++column) {
    std::size_t width = 0;
    for (const Line& line : std::span{lines}.subspan(2)) width = std::max(width, line[column].size());
    if (width == 0) continue;
    width = std::max(width, lines[0][column].size());
    lines[1][column].assign(width, '-');
    for (Line& line : lines) line[column] = "| " + line[column].append(width + 1 - line[column].size(), ' ');
  }
  for (const Line& line : lines) {
    for (const std::string& text : line) out << (text.starts_with('|') ? text : "");
    out << "|\n";
  }
}

}  // namespace

std::optional<Lead> lead_of(const Row::Heat& heat, std::span<const Contestant> contestants) {
  std::optional<Lead> lead;
  for (std::size_t index = 1; index < contestants.size(); ++index) {
    if (!heat.medians[index] || contestants[index].is_floor) continue;
    const double ratio = *heat.medians[index] / heat.medians.front().value();
    if (!lead || ratio < lead->ratio) lead = {&contestants[index], ratio};
  }
  return lead;
}

void print_table(std::ostream& out, std::string_view title, std::span<const Row> rows,
                 std::span<const Contestant> contestants) {
  Line head{std::string{title}};
  for (const Contestant& contestant : contestants) head.push_back(contestant.name);
  head.emplace_back("Best peer / errand");
  std::vector<Line> lines{head, Line(head.size())};

  double log_sum = 0;
  int ratios = 0;
  for (const Row& row : rows) {
    Line& line = lines.emplace_back(Line{row.label});
    for (std::size_t index = 0; index < contestants.size(); ++index) {
      line.push_back(cell(row, [&](const Row::Heat& heat) { return heat.medians[index]; }));
    }
    line.push_back(cell(row, [&](const Row::Heat& heat) -> std::optional<double> {
      const std::optional<Lead> lead = lead_of(heat, contestants);
      if (!lead) return std::nullopt;
      log_sum += row.in_mean ? std::log(lead->ratio) : 0;
      ratios += row.in_mean ? 1 : 0;
      return lead->ratio;
    }));
  }
  print_aligned(out, std::move(lines));
  if (ratios > 0)
    out << "\nThe geometric mean of " << ratios << " ratios is " << to_text(std::exp(log_sum / ratios)) << ".\n";
  out << std::endl;
}

}  // namespace bench
