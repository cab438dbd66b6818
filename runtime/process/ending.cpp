// A process's run, and the order of things at its end: destructors, then `alive` turns false and its record is free
// for the next spawn, then everyone is told.

#include <algorithm>
#include <errand/detail/exchange.hpp>
#include <errand/process.hpp>
#include <mutex>

#include "process/current.hpp"
#include "process/dead_letters.hpp"
#include "process/describe.hpp"
#include "process/monitors.hpp"
#include "process/roles.hpp"
#include "process/signals.hpp"
#include "process/system.hpp"
#include "process/waits.hpp"
#include "support/immortal.hpp"

namespace errand::detail {
namespace {

// What is still needed once the record belongs to someone else.
struct Estate {
  Pid pid;
  std::unique_ptr<Ties> ties{};
  std::unique_ptr<Extras> extras{};
  std::unique_ptr<Gate> gate{};
  EnvelopeQueue late_requests{};
  Exchange* unanswered = nullptr;
  ExitObserver* observer = nullptr;
  Reason unused_reason{};  // Destroyed outside the lock.
  bool awaited_by_shutdown = false;
};

void report(Process& self, const Ending& ending) noexcept {
  trace_exit(self, ending.reason);
  System& system = *self.system;
  if (!is_abnormal(ending.reason) || self.stillborn || system.stopping()) return;
  system.tally.note_crash(self, ending.reason);
  if (self.failure_is_reported || (ending.by_signal && system.quiet())) return;
  system.log.write(LogLevel::error, [&] { return describe(self) + " exited: " + to_string(ending.reason); });
}

// Needs the lock.
bool has_mail(const Process& self) noexcept {
  if (!self.inbox.empty() || !self.unread.empty() || self.has_alert(Process::urgent_mail)) return true;
  const Extras* const extras = self.extras.get();
  return extras != nullptr &&
         !(extras->skipped.empty() && extras->urgent_skipped.empty() && extras->urgent_unread.empty());
}

// Nobody else touches the gate of a closing process. An expiring message in its agenda is in a mailbox too.
void close_gate(Process& self) noexcept {
  while (TicketRef ticket = self.gate->agenda.pop(never)) {
    if (ticket->expiry() == never) discard(self, EnvelopePtr{ticket.release()});
  }
  if (self.gate->limits) self.gate->limits->senders().wake_all();
}

// Needs the lock, and releases it while the messages are destroyed and the memberships given up.
void wind_up(Process& self, std::unique_lock<SpinLock>& lock) noexcept {
  self.phase = Process::Phase::closing;
  self.unread.append(self.inbox);
  EnvelopeQueue newly_urgent;
  Memberships memberships;
  if (self.ties) {
    newly_urgent.append(self.ties->urgent_inbox);
    memberships.swap(self.ties->memberships);
  }
  lock.unlock();

  EnvelopeQueue mail;
  if (self.extras) {
    mail = self.extras->urgent_skipped.take_all();
    mail.append(self.extras->urgent_unread);
  }
  mail.append(newly_urgent);
  if (self.extras) {
    EnvelopeQueue skipped = self.extras->skipped.take_all();
    mail.append(skipped);
  }
  mail.append(self.unread);
  const auto heir = std::ranges::find_if(memberships, [&](const auto& each) { return each->is_heir_of(self); });
  while (Envelope* envelope = mail.pop()) {
    if (heir == memberships.end() || !(*heir)->inherit(*envelope)) discard(self, EnvelopePtr{envelope});
  }
  if (self.gate) close_gate(self);
  for (const auto& membership : memberships) membership->on_closing(self.id);
  memberships.clear();
  lock.lock();
}

// Ends the process, and leaves its record as a new one expects to find it.
void close(Process& self, Estate& estate, const Reason& reason) noexcept {
  Simulator* const simulator = self.system->simulator;
  if (simulator != nullptr) simulator->land_all_mail(self.id);
  {
    std::unique_lock lock{self.lock};
    if (has_mail(self) || self.gate || (self.ties && !self.ties->memberships.empty())) wind_up(self, lock);
    self.phase = Process::Phase::ended;
    Timeouts::disarm(self);
    estate.late_requests.append(self.inbox);
    estate.ties = std::move(self.ties);
    estate.gate = std::move(self.gate);
    self.wants_job.store(false, relaxed);
    estate.awaited_by_shutdown = std::exchange(self.awaited_by_shutdown, false);
    if (std::exchange(self.fate, Process::Fate::none) != Process::Fate::none) {
      estate.unused_reason = std::exchange(self.ending, {}).reason;
    }
    self.alerts.store(0, relaxed);
    self.traps_exits = false;
  }
  estate.extras = std::move(self.extras);
  estate.unanswered = std::exchange(self.unanswered, nullptr);
  estate.observer = std::exchange(self.observer, nullptr);
  self.waits_forbidden_in = nullptr;
  self.shields = 0;
  self.finishing = false;
  self.hibernating = false;
  self.label.reset();
  if (simulator != nullptr) simulator->bury(self, reason);
}

void tell_everyone(Estate& estate, const Ending& ending) noexcept {
  if (estate.extras) stop_watching(*estate.extras);
  if (estate.ties) {
    notify_links(estate.pid, *estate.ties, ending.reason);
    notify_watchers(estate.pid, *estate.ties, ending.reason);
  }
  if (estate.unanswered != nullptr) Exchange::fail_unanswered(estate.unanswered, CallError::down, ending.reason);
  while (Envelope* request = estate.late_requests.pop()) {
    fail_if_request(*request, CallError::down, ending.reason);
    drop(estate.pid, EnvelopePtr{request}, DropCause::dead);
  }
  if (estate.observer != nullptr) estate.observer->on_exit(estate.pid, ending);
}

void finish(Process& self, Reason own) noexcept {
  const Ending ending = self.has_alert(Process::doomed) ? seal_fate(self, own) : Ending{std::move(own)};
  self.finishing = true;
  ++self.shields;
  self.body.reset();
  report(self, ending);

  System& system = *self.system;
  if (self.pinned) system.pinned.retire(*self.scheduler);  // While the process still holds up a shutdown.
  Estate estate{self.id};
  close(self, estate, ending.reason);
  Worker& worker = *Worker::current();
  worker.forget_task();
  system.table.release(self, worker.index());

  tell_everyone(estate, ending);
  if (estate.awaited_by_shutdown) system.awaited_process_ended();
}

}  // namespace

const Reason& Body::foreign_exit() {
  static const Reason& reason = immortal([] { return Reason::error("rethrew the exit of another process"); });
  return reason;
}

void run_to_end(Process& self) noexcept {
  // A body without a stack has nothing to unwind, which spares it the cost of an exception.
  if (self.stillborn || (self.hibernating && self.has_alert(Process::doomed) && is_interruptible(self))) {
    return finish(self, Reason::killed());
  }
  if (self.readiness == Process::Readiness::on_first_run) ready();
  Reason reason;
  if (self.body->run(reason) == Body::Progress::finished) finish(self, std::move(reason));
}

void end_without_unwinding(Process& self) noexcept {
  Estate estate{self.id};
  close(self, estate, Reason::killed());
}

void add_waiting_destructor(Process& self) { ++self.ensure_extras().waiting_destructors; }

void remove_waiting_destructor(Pid owner) noexcept {
  if (Process* self = current_process(); self != nullptr && self->id == owner) --self->extras->waiting_destructors;
}

void end_without_stack(Process& self, const char* why) noexcept {
  if (self.extras && self.extras->waiting_destructors > 0) {
    self.lock.lock();
    return Worker::current()->park_without_stack(self, clock_now() + std::chrono::milliseconds{10});
  }
  self.waits_forbidden_in = "a process that has no stack";
  finish(self, insist([&] { return Reason::error(why); }));
}

}  // namespace errand::detail
