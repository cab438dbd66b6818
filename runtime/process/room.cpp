#include "process/room.hpp"

#include <errand/limits.hpp>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "process/waits.hpp"

namespace errand {
namespace detail {

bool Room::try_take() noexcept {
  for (;;) {
    const std::size_t returned = returned_.load();
    std::size_t taken = taken_.load(relaxed);
    if (taken - returned < places_) {
      if (taken_.compare_exchange_weak(taken, taken + 1, relaxed)) return true;
    } else if (returned == returned_.load()) {
      return false;
    }
  }
}

void Room::enlist(Waiter& waiter) noexcept {
  const std::lock_guard guard{lock_};
  waiters_.push_back(waiter);
  has_waiters_.store(true);
}

void Room::delist(Waiter& waiter) noexcept {
  {
    const std::lock_guard guard{lock_};
    if (waiter.is_linked()) dismiss(waiter);
  }
  if (has_waiters_.load() && has_place()) wake_one();
}

void Room::wake_one() noexcept {
  std::unique_lock lock{lock_};
  if (waiters_.empty()) return;
  const auto [pid, event] = dismiss(waiters_.front());
  lock.unlock();
  notify(pid, event);
}

void Room::wake_all_for(const void* mailbox) noexcept {
  if (!has_waiters_.load()) return;
  std::vector<std::pair<Pid, const void*>> dismissed;
  std::unique_lock lock{lock_};
  for (auto next = waiters_.begin(); next != waiters_.end();) {
    if (Waiter& waiter = *next++; waiter.mailbox == mailbox) dismissed.push_back(dismiss(waiter));
  }
  lock.unlock();
  for (const auto& [pid, event] : dismissed) notify(pid, event);
}

std::pair<Pid, const void*> Room::dismiss(Waiter& waiter) noexcept {
  waiters_.erase(waiters_.iterator_to(waiter));
  if (waiters_.empty()) has_waiters_.store(false);
  waiter.woken.store(true, relaxed);
  return {waiter.pid, &waiter.woken};
}

}  // namespace detail

Quota::Quota(std::size_t capacity) : room_(std::make_shared<detail::Room>(capacity)) {
  if (capacity == 0) throw std::invalid_argument{"errand: the capacity of a Quota must not be zero"};
}

std::size_t Quota::capacity() const noexcept { return room_->places(); }

std::size_t Quota::used() const noexcept { return std::min(room_->used(), capacity()); }

}  // namespace errand
