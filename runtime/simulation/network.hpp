#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "mailbox/envelope_queue.hpp"
#include "simulation/cast.hpp"
#include "simulation/timetable.hpp"

namespace errand::detail {

// The messages that a mailbox has accepted but that have not reached it yet: one queue for each sender and receiver.
// The limits, names and liveness that decide what send() returns have been applied already, by the ordinary code.
class Network {
 public:
  Network(Cast& cast, Timetable& timetable) noexcept : cast_(cast), timetable_(timetable) {}

  void carry(Serial sender, Serial receiver, EnvelopePtr envelope) noexcept;
  // Zero unless it was carried.
  Serial sender_of(const Envelope& envelope) const noexcept;

  // These lock the receiver.
  void land_one(Serial sender, Serial receiver) noexcept;
  void land(Serial sender, Serial receiver) noexcept;
  void land_all_to(Serial receiver) noexcept;
  void land_all_from(Serial sender) noexcept;

 private:
  struct Stream {
    EnvelopeQueue messages;
    Timetable::Pace pace = 0;
  };
  using Streams = std::map<std::pair<Serial, Serial>, Stream>;  // By receiver, then sender. None is empty.

  // False if that was the last, and the stream is gone.
  bool land_oldest(Streams::iterator stream) noexcept;

  Cast& cast_;
  Timetable& timetable_;
  Streams streams_;
  std::set<std::pair<Serial, Serial>> by_sender_;
  std::unordered_map<const Envelope*, Serial> senders_;  // Stale unless the envelope is marked as carried.
};

}  // namespace errand::detail
