#include <cerrno>
#include <cstdio>
#include <errand/trace.hpp>
#include <stdexcept>
#include <system_error>

#include "inspect/trace_format.hpp"
#include "process/current.hpp"
#include "process/tracing.hpp"

namespace errand {
namespace {

std::system_error write_error(const std::filesystem::path& path) {
  return {errno, std::generic_category(), "errand: cannot write the trace to " + path.string()};
}

}  // namespace

Trace::Trace(std::filesystem::path file, std::size_t max_events) : path_(std::move(file)) {
  if (max_events == 0 || max_events > 100'000'000) {
    throw std::invalid_argument{"errand: the max_events of a Trace must be from 1 to 100000000"};
  }
  detail::start_recorder(max_events);  // First, so that a second Trace does not empty a file.
  try {
    file_.open(path_);
    if (!file_) throw write_error(path_);
  } catch (...) {
    detail::stop_recorder();
    throw;
  }
  if (const detail::Process* self = detail::current_process()) detail::trace_run(*self);
}

Trace::~Trace() {
  try {
    stop();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
}

void Trace::stop() {
  if (!file_.is_open()) return;
  std::ofstream file = std::move(file_);
  detail::write_trace(file, detail::stop_recorder());
  file.close();
  if (!file) throw write_error(path_);
}

}  // namespace errand
