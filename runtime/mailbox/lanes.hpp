#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <errand/detail/selection.hpp>
#include <vector>

#include "mailbox/envelope_queue.hpp"

namespace errand::detail {

// The messages that receives have skipped, in one lane per type, so that a receive never walks past a type that it
// does not name. Each envelope's `order` restores the order of arrival across lanes. Only the owner touches them.
class Lanes {
 public:
  // Visits, oldest first, the messages of the types that a signature names. Nothing may be filed while it lives.
  class Walk {
   public:
    Walk(Lanes& lanes, const Signature& signature);

    // The next message, or null. Unless remove() is called, it stays where it is.
    Envelope* next() noexcept;
    void remove() noexcept;

   private:
    struct Cursor {
      EnvelopeQueue* lane;
      Envelope* previous = nullptr;
      Envelope* head() const noexcept { return lane->after(previous); }
    };

    Lanes& lanes_;
    boost::container::small_vector<Cursor, 8> cursors_;
    Cursor* visiting_ = nullptr;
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
    for (Lane& lane : lanes_) size_ += lane.messages.move_if(other, wanted);
    return size_;
  }
  void for_each_lane(auto visit) const {
    for (const Lane& lane : lanes_) visit(lane.messages);
  }
  // Everything, oldest first.
  EnvelopeQueue take_all() noexcept;

 private:
  struct Lane {
    const MessageType* type;
    EnvelopeQueue messages;
  };

  std::vector<Lane>::iterator position_of(const MessageType* type) noexcept;

  std::uint64_t type_bits_ = 0;  // May have bits to spare until the lanes are empty again.
  std::size_t size_ = 0;
  std::uint64_t next_order_ = 0;
  std::vector<Lane> lanes_;  // Sorted by the address of the type.
};

}  // namespace errand::detail
