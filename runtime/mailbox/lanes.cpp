#include "mailbox/lanes.hpp"

#include <algorithm>
#include <functional>

namespace errand::detail {

Lanes::Walk::Walk(Lanes& lanes, const Signature& signature) : lanes_(lanes) {
  if (lanes.empty()) return;
  if (signature.catches_all) {
    EnvelopeQueue& oldest = lanes.oldest_lane();
    at_ = {&oldest, oldest.front()};
    rival_ = oldest.front()->order + 1;
    others_are_put_off_ = true;
    return;
  }
  for (const Alternative& alternative : signature.alternatives) {
    if (alternative.type == nullptr || (alternative.type->bit & lanes.type_bits_) == 0) continue;
    const auto found = lanes.lanes_.find(alternative.type);
    if (found == lanes.lanes_.end()) continue;
    EnvelopeQueue& lane = found->second.messages;
    if (std::ranges::find(others_, &lane, &Cursor::lane) == others_.end()) add({&lane, lane.front()});
  }
}

Envelope& Lanes::Walk::remove() noexcept {
  if (--lanes_.size_ == 0) lanes_.type_bits_ = 0;
  at_.head = at_.head->next;
  return at_.lane->remove_after(at_.previous);
}

void Lanes::Walk::add(const Cursor& cursor) {
  if (cursor.head == nullptr) return;
  others_.push_back(cursor);
  std::push_heap(others_.begin(), others_.end(), std::greater{});
}

Envelope* Lanes::Walk::change_lanes() {
  if (std::exchange(others_are_put_off_, false)) {
    for (const Rank& rank : lanes_.ranks_) {
      if (EnvelopeQueue& lane = rank.lane->messages; &lane != at_.lane) add({&lane, lane.front()});
    }
  }
  add(at_);
  if (others_.empty()) return nullptr;
  std::pop_heap(others_.begin(), others_.end(), std::greater{});
  at_ = others_.back();
  others_.pop_back();
  rival_ = others_.empty() ? UINT64_MAX : others_.front().head->order;
  return at_.head;
}

void Lanes::file_front(EnvelopeQueue& queue) {
  Envelope& envelope = *queue.front();
  Lane& lane = lanes_[envelope.type];
  envelope.order = next_order_++ & ((std::uint64_t{1} << 52) - 1);
  if (!lane.is_ranked) ranks_.push_back({envelope.order, &lane});  // As the youngest, it belongs at the end.
  lane.is_ranked = true;
  lane.messages.push(*queue.pop());
  type_bits_ |= envelope.type->bit;
  ++size_;
}

EnvelopeQueue Lanes::take_all() noexcept {
  EnvelopeQueue all;
  for (; size_ > 0; --size_) all.push(*oldest_lane().pop());
  type_bits_ = 0;
  return all;
}

EnvelopeQueue& Lanes::oldest_lane() noexcept {
  for (;;) {
    const auto [order, lane] = ranks_.front();
    const Envelope* const front = lane->messages.front();
    if (front != nullptr && front->order == order) return lane->messages;
    std::pop_heap(ranks_.begin(), ranks_.end(), std::greater{});
    if (front != nullptr) {
      ranks_.back().order = front->order;
      std::push_heap(ranks_.begin(), ranks_.end(), std::greater{});
    } else {
      lane->is_ranked = false;
      ranks_.pop_back();
    }
  }
}

}  // namespace errand::detail
