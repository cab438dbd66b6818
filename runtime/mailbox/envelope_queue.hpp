#pragma once

#include <cstddef>
#include <errand/detail/envelope.hpp>
#include <utility>

namespace errand::detail {

// Envelopes in order of arrival. Whoever empties the queue disposes of them.
class EnvelopeQueue {
 public:
  EnvelopeQueue() = default;
  EnvelopeQueue(EnvelopeQueue&& other) noexcept { append(other); }
  // Only onto an empty queue.
  EnvelopeQueue& operator=(EnvelopeQueue&& other) noexcept {
    append(other);
    return *this;
  }

  bool empty() const noexcept { return head_ == nullptr; }
  Envelope* front() const noexcept { return head_; }
  // The front, if `previous` is null.
  Envelope* after(const Envelope* previous) const noexcept { return previous != nullptr ? previous->next : head_; }

  void push(Envelope& envelope) noexcept {
    envelope.next = nullptr;
    link(envelope, envelope);
  }

  void append(EnvelopeQueue& other) noexcept {
    if (!other.empty()) link(*std::exchange(other.head_, nullptr), *other.tail_);
  }

  Envelope* pop() noexcept { return empty() ? nullptr : std::exchange(head_, head_->next); }

  Envelope& remove_after(Envelope* previous) noexcept {
    if (previous == nullptr) return *std::exchange(head_, head_->next);
    Envelope& removed = *previous->next;
    previous->next = removed.next;
    if (tail_ == &removed) tail_ = previous;
    return removed;
  }

  // Moves the envelopes that `wanted` picks to `other`, and returns how many are left.
  template <class Predicate>
  std::size_t move_if(EnvelopeQueue& other, Predicate wanted) noexcept {
    std::size_t left = 0;
    for (Envelope* previous = nullptr; Envelope* envelope = after(previous);) {
      if (wanted(*envelope)) {
        other.push(remove_after(previous));
      } else {
        previous = envelope;
        ++left;
      }
    }
    return left;
  }

 private:
  void link(Envelope& first, Envelope& last) noexcept {
    (empty() ? head_ : tail_->next) = &first;
    tail_ = &last;
  }

  Envelope* head_ = nullptr;
  Envelope* tail_ = nullptr;  // Meaningless while the queue is empty.
};

}  // namespace errand::detail
