#pragma once

#include <errand/runtime.hpp>
#include <mutex>
#include <string>

#include "support/clock.hpp"

namespace errand::detail {

// Passes lines to the user's hook or, at a limited rate, to stderr. Everything is under the mutex, which is recursive
// because a hook that sends may cause another line.
class Log {
 public:
  using Sink = decltype(Options::log);

  explicit Log(Sink sink) noexcept : sink_(std::move(sink)) {}
  ~Log() { report_suppressed(); }

  // `make_line` is not called for a line that would be suppressed.
  template <class MakeLine>
  void write(LogLevel level, MakeLine make_line) noexcept {
    if (admit()) emit(level, make_line());
  }

 private:
  bool admit() noexcept;
  void emit(LogLevel level, const std::string& line) noexcept;
  void report_suppressed() noexcept;

  Sink sink_;
  std::recursive_mutex mutex_;
  Instant window_ends_;
  unsigned lines_in_window_ = 0;
  std::size_t suppressed_ = 0;
};

// Escapes control characters, so that a label or a reason can neither forge a line nor drive a terminal.
std::string as_one_line(std::string_view text);

}  // namespace errand::detail
