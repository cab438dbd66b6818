#pragma once

#include "support/atomic.hpp"
#include "support/backoff.hpp"

namespace errand::detail {

// Keeps an object alive while threads that it does not own are briefly inside it.
//
// The state is a count. A thread may begin a Visit only while something else proves the object alive, and that proof
// orders the increment before the owner's wait. Leaving releases and the wait acquires, so destruction follows
// everything a visitor did.
class Visitors {
 public:
  class Visit {
   public:
    explicit Visit(Visitors& visitors) noexcept : count_(visitors.count_) { count_.fetch_add(1, relaxed); }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { count_.fetch_sub(1, release); }

   private:
    Atomic<unsigned>& count_;
  };

  void wait_until_gone() const noexcept {
    for (Backoff backoff; count_.load(acquire) != 0;) backoff.wait();
  }

 private:
  Atomic<unsigned> count_{0};
};

}  // namespace errand::detail
