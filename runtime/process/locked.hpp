#pragma once

#include <mutex>

#include "process/records.hpp"
#include "scheduler/scheduler.hpp"

namespace errand::detail {

inline Process* lock_record_of(Pid pid) noexcept {
  Process* const record = record_of(pid);
  if (record != nullptr) record->lock.lock();
  return record;
}

// Holds a record's lock and, once it has let go, schedules the process if it was unparked meanwhile.
class Locked {
 public:
  // False if the process has ended.
  explicit Locked(Pid pid) noexcept : Locked(pid, lock_record_of(pid), std::adopt_lock) {}
  Locked(Pid pid, Process* record, std::adopt_lock_t /*tag*/) noexcept : record_(record) {
    if (record_ != nullptr && !record_->is(pid)) std::exchange(record_, nullptr)->lock.unlock();
  }
  explicit Locked(Process& record) noexcept : record_(&record) { record.lock.lock(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() {
    if (record_ == nullptr) return;
    record_->lock.unlock();
    if (unparked_) schedule(*record_);
  }

  explicit operator bool() const noexcept { return record_ != nullptr; }
  Process* operator->() const noexcept { return record_; }
  Process& operator*() const noexcept { return *record_; }

  void wake() noexcept { unparked_ |= record_->unpark(); }
  void enqueue(Envelope& envelope) noexcept { unparked_ |= record_->enqueue(envelope); }
  bool is_open() const noexcept {
    return record_ != nullptr && (record_->phase == Process::Phase::open || record_->phase == Process::Phase::gated);
  }

 private:
  Process* record_;
  bool unparked_ = false;
};

}  // namespace errand::detail
