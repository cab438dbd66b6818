#include "process/log.hpp"

#include <array>
#include <cstdio>
#include <ostream>
#include <utility>

#include "process/current.hpp"

namespace errand {
namespace {

constexpr std::array level_names{"info", "warning", "error"};
constexpr unsigned lines_per_second = 20;

const char* name_of(LogLevel level) { return level_names.at(static_cast<std::size_t>(level)); }

}  // namespace

std::ostream& operator<<(std::ostream& out, LogLevel level) { return out << name_of(level); }

namespace detail {

bool Log::admit() noexcept {
  if (sink_) return true;
  const std::lock_guard guard{mutex_};
  if (reached(window_ends_)) {
    window_ends_ = clock_now() + std::chrono::seconds{1};
    lines_in_window_ = 0;
    report_suppressed();
  }
  const bool admitted = lines_in_window_ < lines_per_second;
  if (admitted) {
    ++lines_in_window_;
  } else {
    ++suppressed_;
  }
  return admitted;
}

void Log::emit(LogLevel level, const std::string& line) noexcept {
  const std::string text = as_one_line(line);
  if (!sink_) {
    std::fprintf(stderr, "errand %s: %s\n", name_of(level), text.c_str());
    return;
  }
  const NoWaiting no_waiting{"the log hook"};
  const std::lock_guard guard{mutex_};
  sink_(level, text);
}

void Log::report_suppressed() noexcept {
  if (suppressed_ == 0) return;
  emit(LogLevel::warning, std::to_string(std::exchange(suppressed_, 0)) + " more lines were suppressed");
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
