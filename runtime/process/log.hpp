#pragma once

#include <errand/runtime.hpp>
#include <mutex>
#include <string>

#include "support/clock.hpp"
#include "support/memory_reserve.hpp"
#include "support/per_cpu.hpp"

namespace errand::detail {

// Escapes control characters, so that a label or a reason can neither forge a line nor drive a terminal.
std::string as_one_line(std::string_view text);

// Passes lines to the user's hook or, at a limited rate, to stderr. Everything plain is under the mutex, which is
// recursive because a hook that sends may cause another line. A flood is turned away without it, by a time that
// publishes nothing.
class Log {
 public:
  using Sink = decltype(Options::log);

  Log(Sink sink, LogLevel threshold) noexcept : sink_(std::move(sink)), threshold_(threshold) {}
  ~Log();

  // `make_line` is not called for a line that would be suppressed.
  template <class MakeLine>
  void write(LogLevel level, MakeLine make_line) noexcept {
    if (level >= threshold_ && (sink_ || admit(to_stderr_))) emit(level, make_line);
  }

  // For what may happen once per message, which even the user's hook should hear of only now and then.
  template <class MakeLine>
  void write_sparingly(LogLevel level, MakeLine make_line) noexcept {
    if (level >= threshold_ && admit(per_message_)) write(level, make_line);
  }

 private:
  struct Allowance {
    std::size_t index;
    unsigned lines;
    std::chrono::seconds window;
    const char* subject;
    Instant (*clock)() noexcept;
    Instant window_ends{};
    unsigned used = 0;
    Atomic<Instant> spent_until{};
    std::uint64_t reported = 0;  // Of those suppressed.
  };

  bool admit(Allowance& allowance) noexcept;
  template <class MakeLine>
  void emit(LogLevel level, MakeLine make_line) noexcept {
    const auto in_full = [&] { return as_one_line(make_line()); };
    pass_on(level, insist(in_full, [] { return std::string{"out of memory"}; }));  // That is short enough to need none.
  }
  void pass_on(LogLevel level, const std::string& line) noexcept;
  void report_suppressed(Allowance& allowance) noexcept;

  Sink sink_;
  LogLevel threshold_;
  ShardedCounts<2> suppressed_;
  std::recursive_mutex mutex_;
  Allowance to_stderr_{
      .index = 0, .lines = 20, .window = std::chrono::seconds{1}, .subject = "lines", .clock = &real_now};
  Allowance per_message_{.index = 1,
                         .lines = 5,
                         .window = std::chrono::seconds{10},
                         .subject = "lines about messages",
                         .clock = &clock_now};
};

}  // namespace errand::detail
