#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <errand/detail/envelope.hpp>
#include <iosfwd>
#include <string>

#include "simulation/cast.hpp"

namespace errand::detail {

// The trace of a run. Most runs pass, so events are put into words only when they are printed.
class Journal {
 public:
  struct Event {
    enum class Kind : std::uint8_t {
      spawns,
      sends,
      receives,
      times_out,
      replies,
      fails_call,
      gives_up,
      drops,
      signals,
      is_killed,
      exits
    };

    Kind kind;
    Pid actor;
    Pid other{};
    const MessageType* type = nullptr;
    std::string detail{};
    std::chrono::nanoseconds time{};
  };

  // With a `live` stream, each event is printed there at once.
  Journal(Cast& cast, std::ostream* live) : cast_(cast), live_(live) {}

  void add(Event event);
  // The last events, a line each.
  std::string recent() const;

 private:
  std::string line_for(const Event& event) const;

  Cast& cast_;
  std::ostream* live_;
  std::deque<Event> recent_;
  std::uint64_t forgotten_ = 0;
};

}  // namespace errand::detail
