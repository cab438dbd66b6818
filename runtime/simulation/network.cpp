#include "simulation/network.hpp"

#include "process/delivery.hpp"
#include "support/memory_reserve.hpp"

namespace errand::detail {

void Network::carry(Serial sender, Serial receiver, EnvelopePtr envelope) noexcept {
  Stream& stream = *insist([&] {
    senders_[envelope.get()] = sender;
    return &streams_[{receiver, sender}];
  });
  if (stream.messages.empty()) {
    stream.pace = timetable_.draw_pace();
    insist([&] {
      by_sender_.emplace(sender, receiver);
      timetable_.add({receiver, sender}, stream.pace);
    });
  }
  envelope->carried = true;
  stream.messages.push(*envelope.release());
}

Serial Network::sender_of(const Envelope& envelope) const noexcept {
  const auto entry = senders_.find(&envelope);
  return envelope.carried && entry != senders_.end() ? entry->second : 0;
}

// The stream may have been landed ahead of its turn.
void Network::land_one(Serial sender, Serial receiver) noexcept {
  const auto stream = streams_.find({receiver, sender});
  if (stream != streams_.end() && land_oldest(stream)) {
    insist([&] { timetable_.add({receiver, sender}, stream->second.pace); });
  }
}

void Network::land(Serial sender, Serial receiver) noexcept {
  const auto stream = streams_.find({receiver, sender});
  if (stream == streams_.end()) return;
  while (land_oldest(stream)) {
  }
}

void Network::land_all_to(Serial receiver) noexcept {
  for (;;) {
    const auto stream = streams_.lower_bound({receiver, 0});
    if (stream == streams_.end() || stream->first.first != receiver) return;
    land(stream->first.second, receiver);
  }
}

void Network::land_all_from(Serial sender) noexcept {
  for (;;) {
    const auto pair = by_sender_.lower_bound({sender, 0});
    if (pair == by_sender_.end() || pair->first != sender) return;
    land(sender, pair->second);
  }
}

bool Network::land_oldest(Streams::iterator stream) noexcept {
  EnvelopeQueue& messages = stream->second.messages;
  Locked receiver{*cast_[stream->first.first].record};
  queue(receiver, EnvelopePtr{messages.pop()});
  if (!messages.empty()) return true;
  by_sender_.erase({stream->first.second, stream->first.first});
  streams_.erase(stream);
  return false;
}

}  // namespace errand::detail
