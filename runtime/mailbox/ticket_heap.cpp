#include "mailbox/ticket_heap.hpp"

#include <algorithm>

namespace errand::detail {

TicketHeap::~TicketHeap() {
  for (const Entry& entry : entries_) let_go_of(*entry.ticket);
}

inline bool TicketHeap::precedes(const Entry& one, const Entry& other) noexcept {
  if (one.time != other.time) [[likely]] {
    return one.time < other.time;
  }
  return static_cast<std::int32_t>(one.ticket->serial - other.ticket->serial) < 0;  // Serials wrap around.
}

void TicketHeap::push(Instant time, TicketRef&& ticket) {
  // Most tickets end without anyone saying so. Sweeping at each doubling bounds those too.
  if (entries_.size() >= sweep_at_size_) sweep();
  std::size_t hole = entries_.size();
  const Entry entry = entries_.emplace_back(Entry{time, &*ticket});
  ticket.release();
  for (; hole > 0 && precedes(entry, entries_[(hole - 1) / fan_out]); hole = (hole - 1) / fan_out) {
    entries_[hole] = entries_[(hole - 1) / fan_out];
  }
  entries_[hole] = entry;
}

TicketRef TicketHeap::pop(Instant limit) noexcept {
  while (!entries_.empty() && (entries_.front().time <= limit || !entries_.front().ticket->live())) {
    TicketRef top{entries_.front().ticket};
    const Entry last = entries_.back();
    entries_.pop_back();
    if (!entries_.empty()) sift_down(0, last);
    if (top->live()) return top;
  }
  give_back_memory();
  return {};
}

void TicketHeap::note_cancelled() noexcept {
  if (2 * ++cancelled_ >= entries_.size()) sweep();
}

TicketRef TicketHeap::remove_if_last(const Ticket& ticket) noexcept {
  if (entries_.empty() || entries_.back().ticket != &ticket) return {};
  TicketRef last{entries_.back().ticket};
  entries_.pop_back();
  give_back_memory();
  if (cancelled_ != 0 && 2 * cancelled_ >= entries_.size()) sweep();
  return last;
}

void TicketHeap::sift_down(std::size_t hole, Entry entry) noexcept {
  const std::size_t size = entries_.size();
  for (std::size_t first = hole * fan_out + 1; first < size; first = hole * fan_out + 1) {
    std::size_t least = first;
    for (std::size_t child = first + 1; child < std::min(first + fan_out, size); ++child) {
      least = precedes(entries_[child], entries_[least]) ? child : least;
    }
    if (!precedes(entries_[least], entry)) break;
    entries_[hole] = entries_[least];
    hole = least;
  }
  entries_[hole] = entry;
}

void TicketHeap::sweep() noexcept {
  const std::size_t swept = std::erase_if(entries_, [](const Entry& entry) {
    if (entry.ticket->live()) return false;
    let_go_of(*entry.ticket);
    return true;
  });
  if (swept != 0 && entries_.size() > 1) {
    for (std::size_t index = (entries_.size() - 2) / fan_out + 1; index-- > 0;) sift_down(index, entries_[index]);
  }
  cancelled_ = 0;
  sweep_at_size_ = 2 * entries_.size() + too_few_to_sweep;
  give_back_memory();
}

inline void TicketHeap::give_back_memory() noexcept {
  if (entries_.capacity() <= 8 * (entries_.size() + too_few_to_sweep)) return;
  entries_.shrink_to_fit();
  sweep_at_size_ = 2 * entries_.size() + too_few_to_sweep;
}

}  // namespace errand::detail
