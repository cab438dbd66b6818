#include "chart.hpp"

#include <algorithm>
#include <array>
#include <boost/format.hpp>
#include <cmath>

namespace bench {
namespace {

constexpr int width = 760;
constexpr int left = 130;
constexpr int longest_bar = 500;
constexpr int top = 64;
constexpr int bar_pitch = 16;
constexpr int row_gap = 10;
constexpr std::array colours{"#1d5fa8", "#e08a1e", "#3b8a57", "#8a4fa3"};

struct Bar {
  int y;
  std::size_t heat;
  Lead lead;
};

void draw_text(std::ostream& out, double x, int y, const char* anchor, const std::string& text) {
  out << boost::format{R"(<text x="%.0f" y="%d" text-anchor="%s">%s</text>)"} % x % y % anchor % text << '\n';
}

void draw_box(std::ostream& out, double x, int y, double across, int down, const char* colour) {
  out << boost::format{R"(<rect x="%.0f" y="%d" width="%.0f" height="%d" fill="%s"/>)"} % x % y % across % down % colour
      << '\n';
}

}  // namespace

void draw_chart(std::ostream& out, std::span<const Row> rows, std::span<const Contestant> contestants) {
  std::vector<Bar> bars;
  std::vector<std::pair<int, std::string>> labels;
  int bottom = top;
  int most = 2;
  for (const Row& row : rows) {
    const int first = bottom;
    for (std::size_t heat = 0; heat < row.heats.size() && row.in_mean; ++heat) {
      const std::optional<Lead> lead = lead_of(row.heats[heat], contestants);
      if (!lead) continue;
      bars.push_back({std::exchange(bottom, bottom + bar_pitch), heat, *lead});
      most = std::max(most, static_cast<int>(std::ceil(lead->ratio)));
    }
    if (bottom == first) continue;
    labels.emplace_back((first + bottom) / 2 + 3, row.label);
    bottom += row_gap;
  }

  const int height = bottom + 24;
  const double scale = longest_bar / static_cast<double>(most);
  out << boost::format{R"(<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" )"} % width % height
      << R"(font-family="sans-serif" font-size="12" fill="#222">)" << '\n';
  draw_box(out, 0, 0, width, height, "#fff");
  out << R"(<text x="16" y="26" font-size="15" font-weight="bold">Times as fast as the best peer</text>)" << '\n';
  for (std::size_t heat = 0; heat < rows.front().heats.size(); ++heat) {
    const double x = left + 110.0 * static_cast<double>(heat);
    const int workers = rows.front().heats[heat].workers;
    draw_box(out, x, 38, 11, 11, colours[heat % colours.size()]);
    draw_text(out, x + 16, 48, "start", std::to_string(workers) + (workers == 1 ? " worker" : " workers"));
  }
  for (int times = 0; times <= most; times += 1 + most / 15) {
    draw_box(out, left + times * scale, top - 6, 1, bottom - top + 4, times == 1 ? "#666" : "#e2e2e2");
    draw_text(out, left + times * scale, bottom + 12, "middle", std::to_string(times) + "×");
  }
  for (const auto& [y, label] : labels) draw_text(out, left - 10, y, "end", label);
  for (const auto& [y, heat, lead] : bars) {
    draw_box(out, left, y, lead.ratio * scale, bar_pitch - 2, colours[heat % colours.size()]);
    draw_text(out, left + lead.ratio * scale + 6, y + 11, "start",
              str(boost::format{"%.1f× %s"} % lead.ratio % lead.peer->name));
  }
  out << "</svg>\n";
}

}  // namespace bench
