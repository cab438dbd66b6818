#pragma once

// What every wait has in common: it starts with begin_wait(), checks its condition under the process's lock, parks
// with that lock held, and calls attend() after each wake-up.

#include <algorithm>
#include <errand/links.hpp>
#include <exception>

#include "process/current.hpp"
#include "process/process.hpp"

namespace errand::detail {

// For the process itself.
inline bool is_interruptible(const Process& self) noexcept {
  return self.shields == 0 && std::uncaught_exceptions() == 0;
}

// These two return true if the process must unwind. The caller throws, since each frame makes that dearer.
bool attend_to_alerts(Process& self);
bool prepare_to_wait(Process& self, const char* call);

[[noreturn]] void throw_waiting_on_worker(const char* call);

// Runs steps, collects urgent mail, and brings the agenda up to date. True if the process is doomed and may be
// interrupted.
[[gnu::always_inline]] inline bool must_unwind(Process& self) {
  return __builtin_expect(self.alerts.load(relaxed), 0) != 0 && attend_to_alerts(self);
}

[[gnu::always_inline]] inline void attend(Process& self) {
  if (must_unwind(self)) throw Unwind{};
}

// Null on an ordinary thread. Throws if it may not wait here. May yield, and may unwind the process.
[[gnu::always_inline]] inline Process* begin_wait_if_process(const char* call,
                                                             const Worker* worker = Worker::current()) {
  if (worker == nullptr) return nullptr;
  Task* const task = worker->task();
  if (task == nullptr) throw_waiting_on_worker(call);
  auto& self = static_cast<Process&>(*task);
  if (self.alerts.load(relaxed) != 0 || self.waits_forbidden_in != nullptr || self.unanswered != nullptr ||
      worker->time_slice_is_over()) [[unlikely]] {
    if (prepare_to_wait(self, call)) throw Unwind{};
  }
  return &self;
}

[[gnu::always_inline]] inline Process& begin_wait(const char* call, const Worker* worker = Worker::current()) {
  Process* const self = begin_wait_if_process(call, worker);
  if (self == nullptr) throw_outside_process(call);
  return *self;
}

// What a process parks for.
struct WakeOn {
  Wait wait;
  CallSite site;
  const void* event = nullptr;
  Instant time = never;
  std::uint64_t message_types = 0;
};

// Needs the lock. False, with the lock released, if there is something to attend to instead.
[[gnu::always_inline]] inline bool prepare_to_park(Process& self, WakeOn& wake_on) noexcept {
  if (const auto alerts = self.alerts.load(relaxed); alerts != 0) [[unlikely]] {
    const bool is_ending = (alerts & Process::doomed) != 0 && is_interruptible(self);
    if (is_ending || (alerts & (Process::urgent_mail | Process::has_steps)) != 0) return self.lock.unlock(), false;
    if ((alerts & Process::has_agenda) != 0) wake_on.time = std::min(wake_on.time, self.gate->agenda.earliest());
  }
  self.wake_on = wake_on.message_types;
  self.awaited = wake_on.event;
  self.waiting_in = wake_on.wait;
  self.waiting_at = wake_on.site;
  return true;
}

// Needs the lock, and releases it.
[[gnu::always_inline]] inline void park(Process& self, WakeOn wake_on) noexcept {
  if (prepare_to_park(self, wake_on)) Worker::current()->park(self, wake_on.time);
}

// Parks once, unless `happened()`, which is read under the lock. Whoever makes it true then calls notify() with the
// event.
template <class Happened>
[[gnu::always_inline]] inline void park_unless(Process& self, const WakeOn& wake_on, Happened happened) {
  self.lock.lock();
  if (happened()) {
    self.lock.unlock();
  } else {
    park(self, wake_on);
  }
  attend(self);
}

// Waits until it has happened. False if the time came first.
template <class Happened>
bool wait_for_event(Process& self, const WakeOn& wake_on, Happened happened) {
  while (!happened()) {
    if (reached(wake_on.time)) return false;
    park_unless(self, wake_on, happened);
  }
  return true;
}

// Only compares the event's address, so the waiter may already have destroyed it.
void notify(Pid waiter, const void* event) noexcept;

}  // namespace errand::detail
