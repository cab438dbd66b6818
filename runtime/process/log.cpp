#include "process/log.hpp"

#include <array>
#include <cstdio>
#include <ostream>
#include <utility>

#include "process/current.hpp"

namespace errand {
namespace {

constexpr std::array level_names{"info", "warning", "error", "off"};

const char* level_name(LogLevel level) { return level_names.at(static_cast<std::size_t>(level)); }

}  // namespace

std::ostream& operator<<(std::ostream& out, LogLevel level) { return out << level_name(level); }

namespace detail {

Log::~Log() {
  report_suppressed(per_message_);
  report_suppressed(to_stderr_);
}

bool Log::admit(Allowance& allowance) noexcept {
  if (const Instant now = allowance.clock(); now >= allowance.spent_until.load(relaxed)) {
    const std::lock_guard guard{mutex_};
    if (now >= allowance.window_ends) {
      allowance.window_ends = now + allowance.window;
      allowance.used = 0;
      report_suppressed(allowance);
    }
    if (allowance.used < allowance.lines) return ++allowance.used, true;
    allowance.spent_until.store(allowance.window_ends, relaxed);
  }
  suppressed_.add_one(allowance.index);
  return false;
}

void Log::pass_on(LogLevel level, const std::string& line) noexcept {
  if (!sink_) {
    std::fprintf(stderr, "errand %s: %s\n", level_name(level), line.c_str());
    return;
  }
  const NoWaiting no_waiting{"the log hook"};
  const std::lock_guard guard{mutex_};
  try {
    sink_(level, line);
  } catch (const std::bad_alloc&) {
    std::fprintf(stderr, "errand: the log hook ran out of memory on: %s\n", line.c_str());
  }
}

void Log::report_suppressed(Allowance& allowance) noexcept {
  if (allowance.spent_until.load(relaxed) == Instant{}) return;
  const std::uint64_t total = suppressed_.total(allowance.index);
  const std::uint64_t count = total - std::exchange(allowance.reported, total);
  if (count != 0)
    emit(LogLevel::warning, [&] { return std::to_string(count) + " more " + allowance.subject + " were suppressed"; });
}

std::string as_one_line(std::string_view text) {
  std::string line;
  for (const char character : text) {
    const auto code = static_cast<unsigned char>(character);
    if (code >= 0x20 && code != 0x7f) {
      line += character;
    } else {
      std::array<char, 5> escape{};
      std::snprintf(escape.data(), escape.size(), character == '\n' ? "\\n" : "\\x%02x", code);
      line += escape.data();
    }
  }
  return line;
}

}  // namespace detail
}  // namespace errand
