#include "scheduler/run_queue.hpp"

#include <algorithm>
#include <iterator>

namespace errand::detail {
namespace {

template <class List>
void move_older_half(List& from, List& to) noexcept {
  constexpr std::size_t most = 32;  // The walk happens under the victim's lock.
  const std::size_t count = std::min((from.size() + 1) / 2, most);
  to.splice(to.end(), from, from.begin(), std::next(from.begin(), static_cast<std::ptrdiff_t>(count)), count);
}

}  // namespace

Task* RunQueue::pop_under_lock() noexcept {
  const std::lock_guard guard{lock_};
  fresh_has_turn_ = !fresh_has_turn_;
  is_passed_over_ = false;
  Task* task = nullptr;
  if (!fresh_.empty() && (fresh_has_turn_ || woken_.empty())) {
    task = std::exchange(oldest_is_promoted_, false) ? &fresh_.front() : &fresh_.back();
    fresh_.erase(fresh_.iterator_to(*task));
  } else if (!woken_.empty()) {
    task = &woken_.front();
    woken_.pop_front();
  }
  recount();
  return task;
}

void RunQueue::demote_next() noexcept {
  if (!has_next()) return;
  const std::lock_guard guard{*guard_.load(relaxed)};
  if (Task* task = take_next()) push_woken(*task);
}

bool RunQueue::promote_if_passed_over() noexcept {
  Task* const task = std::exchange(is_passed_over_, false) && !has_next() ? pop_listed() : nullptr;
  return task != nullptr && offer_next(*task);
}

bool RunQueue::steal_listed(RunQueue& victim) noexcept {
  if (!victim.has_listed()) return false;
  List woken;
  List fresh;
  {
    const std::lock_guard guard{victim.lock_};
    move_older_half(victim.woken_, woken);
    move_older_half(victim.fresh_, fresh);
    victim.recount();
  }
  if (woken.empty() && fresh.empty()) return false;
  const std::lock_guard guard{lock_};
  woken_.splice(woken_.end(), woken);
  fresh_.splice(fresh_.end(), fresh);
  recount();
  return true;
}

bool RunQueue::steal_next(RunQueue& victim) noexcept {
  if (!victim.has_next()) return false;
  SpinLock* const guard = victim.guard_.load(acquire);
  if (!guard->try_lock()) return false;  // Whoever holds it may be why the victim is stalled.
  Task* const task = victim.guard_.load(acquire) == guard ? victim.take_next() : nullptr;
  guard->unlock();
  if (task == nullptr) return false;
  if (!offer_next(*task)) push_woken(*task);
  return true;
}

}  // namespace errand::detail
