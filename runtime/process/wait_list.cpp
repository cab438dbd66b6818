#include "process/wait_list.hpp"

#include <mutex>

#include "process/waits.hpp"

namespace errand::detail {

void WaitList::join(Entry& entry) noexcept {
  const std::lock_guard guard{lock_};
  entries_.push_back(entry);
  any_.store(true, seq_cst);
}

void WaitList::leave(Entry& entry) noexcept {
  const std::lock_guard guard{lock_};
  if (entry.is_linked()) remove(entry);
}

// Only as many as there are now, since those who are woken may join again.
void WaitList::wake_all() noexcept {
  std::unique_lock lock{lock_};
  std::size_t count = entries_.size();
  lock.unlock();
  while (count-- > 0 && wake_first()) {
  }
}

bool WaitList::wake_first() noexcept {
  std::unique_lock lock{lock_};
  if (entries_.empty()) return false;
  Entry& entry = entries_.front();
  remove(entry);
  entry.woken->store(true, relaxed);
  const Pid pid = entry.pid;
  const void* const event = entry.woken;
  lock.unlock();  // The entry may be gone from here on.
  notify(pid, event);
  return true;
}

void WaitList::remove(Entry& entry) noexcept {
  entries_.erase(entries_.iterator_to(entry));
  if (entries_.empty()) any_.store(false, seq_cst);
}

}  // namespace errand::detail
