#include "process/room.hpp"

#include <algorithm>
#include <errand/limits.hpp>
#include <stdexcept>

namespace errand {
namespace detail {

bool Room::try_take() noexcept {
  for (;;) {
    const std::size_t returned = returned_.load(seq_cst);
    std::size_t taken = taken_.load(relaxed);
    if (taken - returned < places_) {
      if (taken_.compare_exchange(taken, taken + 1, relaxed)) return true;
    } else if (returned == returned_.load(seq_cst)) {
      return false;
    }
  }
}

}  // namespace detail

Quota::Quota(std::size_t capacity) : room_(std::make_shared<detail::Room>(capacity)) {
  if (capacity == 0) throw std::invalid_argument{"errand: the capacity of a Quota must not be zero"};
}

std::size_t Quota::capacity() const noexcept { return room_->places(); }

std::size_t Quota::used() const noexcept { return std::min(room_->used(), capacity()); }

}  // namespace errand
