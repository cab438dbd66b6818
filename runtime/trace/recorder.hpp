#pragma once

// The program's one ring of trace events. It is under a spin lock that is taken after any other, and each event is
// timed under that lock, so the ring is in order.

#include <array>
#include <cstddef>
#include <cstdint>
#include <errand/detail/envelope.hpp>
#include <errand/pid.hpp>
#include <string>
#include <vector>

#include "support/clock.hpp"
#include "support/scrutiny.hpp"

namespace errand::detail {

struct TraceEvent {
  enum class Kind : std::uint8_t { runs, rests, sends, receives, replies, resumes, exits, restarts };
  struct Thread {
    int id = 0;
    std::array<char, 16> name{};
  };

  Kind kind;
  Pid pid{};                          // For a message or a reply, the receiver.
  const MessageType* type = nullptr;  // Of a message, or of the call that a reply answers.
  const void* item = nullptr;         // Tells that from the others that are on their way.
  std::string text{};                 // A label or a reason.
  Instant time{};
  Thread thread{};
};

bool recorder_is_on() noexcept;
// False on a thread that runs a simulation.
inline bool is_tracing() noexcept { return Scrutiny::exists() && recorder_is_on(); }

// Fills in the time and the thread, and cuts the text short. Once the ring is full, it replaces the oldest event.
void record(TraceEvent event) noexcept;

// Throws std::logic_error if it is on already.
void start_recorder(std::size_t max_events);
// Oldest first.
std::vector<TraceEvent> stop_recorder() noexcept;

}  // namespace errand::detail
