#include "simulation/journal.hpp"

#include <array>
#include <cstdio>
#include <ostream>

#include "process/log.hpp"

namespace errand::detail {
namespace {

constexpr std::size_t most_remembered = 1000;

// A line is: time, actor, verb, type, preposition, other, detail.
struct Wording {
  const char* verb;
  const char* preposition = "";
};
constexpr std::array<Wording, 11> wordings{{
    {" spawns", " "},
    {" sends", " to "},
    {" receives", " from "},
    {" times out"},
    {" answers", " of "},
    {" fails", " of "},
    {" gives up on"},
    {" drops", " for "},
    {" signals", " "},
    {" is chosen to be killed"},
    {" exits"},
}};

}  // namespace

void Journal::add(Event event) {
  if (live_ != nullptr) *live_ << line_for(event) << std::flush;
  recent_.push_back(std::move(event));
  if (recent_.size() <= most_remembered) return;
  recent_.pop_front();
  ++forgotten_;
}

std::string Journal::recent() const {
  std::string text = forgotten_ == 0 ? "" : "(after " + std::to_string(forgotten_) + " earlier events)\n";
  for (const Event& event : recent_) text += line_for(event);
  return text;
}

std::string Journal::line_for(const Event& event) const {
  const long microseconds = std::chrono::floor<std::chrono::microseconds>(event.time).count();
  std::array<char, 32> time{};
  std::snprintf(time.data(), time.size(), "%4ld.%06ld  ", microseconds / 1'000'000, microseconds % 1'000'000);
  const Wording& wording = wordings.at(static_cast<std::size_t>(event.kind));
  std::string line = time.data() + cast_.name_of(event.actor) + wording.verb;
  if (event.type != nullptr) line += ' ' + event.type->name;
  if (event.other) line += wording.preposition + cast_.name_of(event.other);
  if (!event.detail.empty()) line += ": " + event.detail;
  return as_one_line(line) + '\n';
}

}  // namespace errand::detail
