#pragma once

#include <errand/spawn.hpp>
#include <memory>

#include "mailbox/ticket_heap.hpp"
#include "process/aftermath.hpp"
#include "process/room.hpp"

namespace errand::detail {

// The bounds on one mailbox. A supervised child's incarnations and its post box share theirs, so a message keeps its
// room as it moves between them.
//
// Admission needs the lock of whichever of those is taking messages, and only one is at a time. Room is given back from
// anywhere. A counted message that a sender may have to take back is wrapped in a ticket and listed here, since the
// receiver may be holding it where senders cannot reach.
class Limits {
 public:
  // Null if the options set no bound.
  static std::shared_ptr<Limits> of(const SpawnOptions& options);
  explicit Limits(const SpawnOptions& options);

  // Counts the message, unless it is exempt, and may wrap it. False if there is no room. `evicted` counts the messages
  // that were taken back to make some.
  bool admit(Pid target, EnvelopePtr& envelope, Aftermath& aftermath, std::size_t& evicted);
  // What admit() comes to for most messages. False if it takes more than this.
  bool admit_at_once(Envelope& envelope) noexcept {
    const bool simple = envelope.role == Role::plain && !envelope.type->essential && overflow_ != Overflow::drop_oldest;
    envelope.counted = simple && take_free_room() == nullptr;
    return envelope.counted;
  }
  // Takes room for one message, at the cost of an expired one at most. Otherwise returns the room that is full.
  Room* take_room(Pid target, Aftermath& aftermath, std::size_t& evicted);
  Instant next_expiry() const noexcept { return by_expiry_.earliest(); }

  Overflow overflow() const noexcept { return overflow_; }
  // Whether `queued` messages of this mailbox's own are enough to leave no room.
  bool is_filled_by(std::size_t queued) const noexcept;

  void return_room() noexcept {
    capacity_.return_place();
    if (quota_) quota_->return_place();
  }
  // Those who wait for room join this too, to hear when the mailbox closes.
  WaitList& senders() noexcept { return senders_; }

  // These wake processes, so no lock may be held.
  void offer_returned_room() noexcept {
    capacity_.waiters().wake_one();
    if (quota_) quota_->waiters().wake_one();
  }
  void give_back() noexcept {
    return_room();
    offer_returned_room();
  }
  void give_back_for(Envelope& letter) noexcept {
    letter.counted = false;
    give_back();
  }

 private:
  Room* take_free_room() noexcept {
    if (!capacity_.has_place_exclusively()) return &capacity_;
    if (quota_ && !quota_->try_take()) return quota_.get();
    capacity_.take_exclusively();
    return nullptr;
  }
  void enrol(EnvelopePtr& envelope);

  std::shared_ptr<Room> quota_;
  Overflow overflow_;
  Room capacity_;
  Instant::duration admitted_{0};  // Stands in for a time in `by_age_`.
  WaitList senders_;
  TicketHeap by_age_;
  TicketHeap by_expiry_;
};

}  // namespace errand::detail
