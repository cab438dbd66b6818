#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <errand/detail/selection.hpp>
#include <vector>

#include "mailbox/envelope_queue.hpp"
#include "memory/pooled_containers.hpp"

namespace errand::detail {

// The messages that receives have skipped, in one lane per type, so that a receive never walks past a type that it
// does not name. Each envelope's `order` restores the order of arrival across lanes. Only the owner touches them.
class Lanes {
 public:
  // Visits, oldest first, the messages of the types that a signature names. Only it may change the lanes meanwhile.
  class Walk {
   public:
    Walk(Lanes& lanes, const Signature& signature);

    // Null at the end. Follow it with pass() or remove().
    Envelope* current() { return at_.head != nullptr && at_.head->order < rival_ ? at_.head : change_lanes(); }
    void pass() noexcept { at_.previous = std::exchange(at_.head, at_.head->next); }
    Envelope& remove() noexcept;

   private:
    struct Cursor {
      EnvelopeQueue* lane = nullptr;
      Envelope* head = nullptr;
      Envelope* previous = nullptr;
      bool operator>(const Cursor& other) const noexcept { return head->order > other.head->order; }
    };

    void add(const Cursor& cursor);
    Envelope* change_lanes();

    Lanes& lanes_;
    Cursor at_;
    boost::container::small_vector<Cursor, 8> others_;  // A heap, by age.
    std::uint64_t rival_ = 0;                           // No message of the others is older.
    bool others_are_put_off_ = false;                   // A catch-all usually takes the first message.
  };

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  bool may_hold(const Signature& signature) const noexcept { return (type_bits_ & signature.type_bits) != 0; }

  // Moves the front of `queue` here. If this throws, it stays there.
  void file_front(EnvelopeQueue& queue);
  // As EnvelopeQueue::move_if, in no particular order.
  template <class Predicate>
  std::size_t move_if(EnvelopeQueue& other, Predicate wanted) noexcept {
    size_ = 0;
    for (auto& [type, lane] : lanes_) size_ += lane.messages.move_if(other, wanted);
    return size_;
  }
  void for_each_lane(auto visit) const {
    for (const auto& [type, lane] : lanes_) visit(lane.messages);
  }
  // Everything, oldest first.
  EnvelopeQueue take_all() noexcept;

 private:
  struct Lane {
    EnvelopeQueue messages;
    bool is_ranked = false;
  };
  // Only oldest_lane() brings `order` up to date, so it may be older than the lane's front.
  struct Rank {
    std::uint64_t order;
    Lane* lane;
    bool operator>(const Rank& other) const noexcept { return order > other.order; }
  };

  // There must be a message.
  EnvelopeQueue& oldest_lane() noexcept;

  std::uint64_t type_bits_ = 0;  // May have bits to spare until the lanes are empty again.
  std::size_t size_ = 0;
  std::uint64_t next_order_ = 0;
  PooledMap<const MessageType*, Lane> lanes_;
  std::vector<Rank, PoolAllocator<Rank>> ranks_;  // A heap, by age, with every lane that holds a message.
};

}  // namespace errand::detail
