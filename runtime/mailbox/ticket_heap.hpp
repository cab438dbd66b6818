#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "mailbox/ticket.hpp"

namespace errand::detail {

// Tickets by time, first come first served among equals. A ticket that is no longer live is not searched for, but
// passed over when it reaches the top, or swept out with others. Its owner's lock guards it.
class TicketHeap {
 public:
  TicketHeap() = default;
  TicketHeap(const TicketHeap&) = delete;
  TicketHeap& operator=(const TicketHeap&) = delete;
  ~TicketHeap();

  // No later than that of the earliest live ticket.
  Instant earliest() const noexcept { return entries_.empty() ? never : entries_.front().time; }

  // If this throws, the caller keeps the reference.
  void push(Instant time, TicketRef&& ticket);
  // The earliest live ticket, if its time is `limit` or before.
  TicketRef pop(Instant limit) noexcept;
  // The newest timer is the likeliest to be cancelled, and is usually still last.
  TicketRef remove_if_last(const Ticket& ticket) noexcept;
  // Sweeps once about half of the tickets have been cancelled.
  void note_cancelled() noexcept;

 private:
  // The time is here so that sifting reads no ticket. Four children share a cache line.
  struct Entry {
    Instant time;
    Ticket* ticket;
  };
  static constexpr std::size_t fan_out = 4;
  static constexpr std::size_t too_few_to_sweep = 32;

  static bool precedes(const Entry& one, const Entry& other) noexcept;
  void sift_down(std::size_t hole, Entry entry) noexcept;
  void sweep() noexcept;
  void give_back_memory() noexcept;

  std::vector<Entry> entries_;
  std::size_t cancelled_ = 0;
  std::size_t sweep_at_size_ = too_few_to_sweep;
};

}  // namespace errand::detail
