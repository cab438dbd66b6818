#include "mailbox/lanes.hpp"

#include <algorithm>

namespace errand::detail {

Lanes::Walk::Walk(Lanes& lanes, const Signature& signature) : lanes_(lanes) {
  if (signature.catches_all) {
    for (Lane& lane : lanes.lanes_) {
      if (!lane.messages.empty()) cursors_.push_back({&lane.messages});
    }
    return;
  }
  for (const Alternative& alternative : signature.alternatives) {
    if (alternative.type == nullptr || (alternative.type->bit & lanes.type_bits_) == 0) continue;
    const auto lane = lanes.position_of(alternative.type);
    if (lane == lanes.lanes_.end() || lane->type != alternative.type || lane->messages.empty()) continue;
    if (std::ranges::find(cursors_, &lane->messages, &Cursor::lane) == cursors_.end()) {
      cursors_.push_back({&lane->messages});
    }
  }
}

Envelope* Lanes::Walk::next() noexcept {
  if (visiting_ != nullptr) visiting_->previous = visiting_->head();
  visiting_ = nullptr;
  Envelope* oldest = nullptr;
  for (Cursor& cursor : cursors_) {
    Envelope* const head = cursor.head();
    if (head == nullptr || (oldest != nullptr && oldest->order < head->order)) continue;
    oldest = head;
    visiting_ = &cursor;
  }
  return oldest;
}

void Lanes::Walk::remove() noexcept {
  visiting_->lane->remove_after(visiting_->previous);
  visiting_ = nullptr;
  if (--lanes_.size_ == 0) lanes_.type_bits_ = 0;
}

void Lanes::file_front(EnvelopeQueue& queue) {
  Envelope& envelope = *queue.front();
  auto lane = position_of(envelope.type);
  if (lane == lanes_.end() || lane->type != envelope.type) lane = lanes_.insert(lane, {envelope.type, {}});
  queue.pop();
  envelope.order = next_order_++ & ((std::uint64_t{1} << 52) - 1);
  lane->messages.push(envelope);
  type_bits_ |= envelope.type->bit;
  ++size_;
}

EnvelopeQueue Lanes::take_all() noexcept {
  std::erase_if(lanes_, [](const Lane& lane) { return lane.messages.empty(); });
  const auto is_younger = [](const Lane& one, const Lane& other) {
    return one.messages.front()->order > other.messages.front()->order;
  };
  EnvelopeQueue all;
  std::ranges::make_heap(lanes_, is_younger);
  while (!lanes_.empty()) {
    std::ranges::pop_heap(lanes_, is_younger);
    all.push(*lanes_.back().messages.pop());
    if (lanes_.back().messages.empty()) {
      lanes_.pop_back();
    } else {
      std::ranges::push_heap(lanes_, is_younger);
    }
  }
  size_ = 0;
  type_bits_ = 0;
  return all;
}

std::vector<Lanes::Lane>::iterator Lanes::position_of(const MessageType* type) noexcept {
  return std::ranges::lower_bound(lanes_, type, std::less{}, &Lane::type);
}

}  // namespace errand::detail
