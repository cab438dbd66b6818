// Runs each workload on errand and on every installed peer, in turn, and prints medians and ratios.

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <functional>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "catalogue.hpp"
#include "chart.hpp"
#include "common/command_line.hpp"
#include "contestants.hpp"
#include "report.hpp"

namespace bench {
namespace {

struct Settings {
  std::vector<std::string> names{std::string{suites().front().name}};
  std::vector<int> workers{1, 2};
  int runs = 5;
  int scale = 0;
  bool alone = false;
  std::string chart;
};

bool chooses(const std::string& name, const Suite& suite, const Workload& workload) {
  return name == "all" || name == suite.name || name == workload.name;
}

long scaled_size(const Workload& workload, int scale) {
  const long size = std::lround(static_cast<double>(workload.size) * std::pow(10.0, scale));
  return std::max(size / workload.smallest, 1L) * workload.smallest;
}

double quantile(std::vector<double> values, double fraction) {
  const auto chosen = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

// One list for each contestant, empty if it lacks the workload.
using Runs = std::vector<std::vector<Measurement>>;

Runs run_in_turn(std::span<const Contestant> contestants, const Trial& trial, long checksum, int count) {
  Runs runs(contestants.size());
  for (int run = 0; run < count; ++run) {
    for (std::size_t index = 0; index < contestants.size(); ++index) {
      if (run > 0 && runs[index].empty()) continue;
      const auto measurement = contestants[index].run(trial);
      if (!measurement) continue;
      if (measurement->checksum != checksum) {
        throw std::runtime_error{contestants[index].name + " gave the wrong checksum on " + trial.workload};
      }
      runs[index].push_back(*measurement);
    }
  }
  return runs;
}

struct Figure {
  std::string suffix;
  std::function<double(const Measurement&)> of;
};

std::vector<Figure> figures_of(const Workload& workload, double units) {
  const auto latency = [](double fraction) {
    return [fraction](const Measurement& run) { return quantile(run.latencies, fraction) / 1000; };
  };
  if (workload.reports_latency) return {{", median in us", latency(0.5)}, {", 99.9% in us", latency(0.999)}};
  std::vector<Figure> figures{{"", [units](const Measurement& run) { return run.milliseconds * 1e6 / units; }}};
  if (workload.reports_memory)
    figures.push_back({", in bytes", [units](const auto& run) { return run.bytes / units; }});
  if (workload.connections > 0) figures.push_back({", 99% in us", latency(0.99)});
  return figures;
}

std::vector<Row> measure(const Workload& workload, std::span<const Contestant> contestants, const Settings& settings) {
  const long size = scaled_size(workload, settings.scale);
  const std::vector<Figure> figures = figures_of(workload, static_cast<double>(size));
  const std::string name{workload.name};
  std::vector<Row> rows;
  for (const Figure& figure : figures) {
    rows.push_back({.label = name + figure.suffix, .in_mean = workload.in_mean && figure.suffix.empty()});
  }
  for (const int workers : settings.workers) {
    const Trial trial{name, size, workers, workload.connections};
    const Runs runs = run_in_turn(contestants, trial, workload.checksum(size), settings.runs);
    if (runs.front().empty()) throw std::runtime_error{"errand lacks the workload " + name};
    for (std::size_t index = 0; index < rows.size(); ++index) {
      Row::Heat& heat = rows[index].heats.emplace_back(Row::Heat{workers, {}});
      for (const std::vector<Measurement>& own : runs) {
        std::vector<double> values(own.size());
        std::ranges::transform(own, values.begin(), figures[index].of);
        heat.medians.push_back(own.empty() ? std::nullopt : std::optional{quantile(values, 0.5)});
      }
    }
  }
  return rows;
}

void run(const Settings& settings) {
  std::vector<Contestant> contestants = installed_contestants();
  if (settings.alone) contestants.resize(1);
  bool wants_chart = !settings.chart.empty();
  if (wants_chart && !std::ofstream{settings.chart, std::ios::app}) {
    throw std::runtime_error{"cannot write " + settings.chart};
  }
  std::cout << "Nanoseconds per unit, as the median of " << settings.runs << " alternating runs. Workers:";
  for (const int workers : settings.workers) std::cout << ' ' << workers;
  std::cout << '\n' << std::endl;

  for (const Suite& suite : suites()) {
    std::vector<Row> rows;
    for (const Workload& workload : suite.workloads) {
      if (std::ranges::none_of(settings.names, [&](const auto& name) { return chooses(name, suite, workload); }))
        continue;
      std::clog << workload.name << ' ';
      std::ranges::move(measure(workload, contestants, settings), std::back_inserter(rows));
    }
    if (rows.empty()) continue;
    std::clog << "\n\n";
    print_table(std::cout, suite.name, rows, contestants);
    if (!std::exchange(wants_chart, false)) continue;
    std::ofstream chart{settings.chart};
    draw_chart(chart, rows, contestants);
  }
}

void check_names(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto is_in = [&](const Suite& suite) {
      return std::ranges::any_of(suite.workloads, [&](const auto& workload) { return chooses(name, suite, workload); });
    };
    if (std::ranges::none_of(suites(), is_in)) throw tools::options::error{"there is no workload called " + name};
  }
}

std::string usage() {
  std::string text = "Usage: bench [options] [all | suite... | workload...]\nThe first suite is the default.\n";
  for (const Suite& suite : suites()) {
    text.append("  ").append(suite.name).append(":");
    for (const Workload& workload : suite.workloads) text.append(" ").append(workload.name);
    text += '\n';
  }
  return text + "Options";
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  namespace options = tools::options;
  bench::Settings settings;
  options::options_description described{bench::usage()};
  auto add = described.add_options();
  add("workload", options::value(&settings.names)->notifier(bench::check_names), "run this workload or suite");
  add("workers", options::value(&settings.workers), "worker threads; may be repeated (default: 1 and 2)");
  add("runs", tools::positive(settings.runs, "runs"), "runs of each program on each row");
  add("scale", options::value(&settings.scale)->default_value(0), "multiply sizes by this power of ten");
  add("alone", options::bool_switch(&settings.alone), "leave the peers out");
  add("chart", options::value(&settings.chart), "draw the first table in this SVG file");
  tools::parse_command_line(argc, argv, described, options::positional_options_description{}.add("workload", -1));
  if (std::ranges::min(settings.workers) < 1) throw std::runtime_error{"--workers must be positive"};
  rlimit descriptors{};  // The servers inherit it.
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  bench::run(settings);
} catch (const std::exception& error) {
  std::cerr << "bench: " << error.what() << '\n';
  return 1;
}
