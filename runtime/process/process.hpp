#pragma once

#include <array>
#include <cstdint>
#include <errand/detail/body.hpp>
#include <errand/detail/call_site.hpp>
#include <errand/pid.hpp>
#include <errand/reason.hpp>
#include <errand/wait_kind.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "mailbox/envelope_queue.hpp"
#include "mailbox/lanes.hpp"
#include "mailbox/litter.hpp"
#include "memory/pooled_containers.hpp"
#include "process/gate.hpp"
#include "process/steps.hpp"
#include "process/tracing.hpp"
#include "scheduler/task.hpp"

namespace errand::detail {

class Process;
class System;

// In ending.cpp.
void run_to_end(Process& self) noexcept;
void end_without_stack(Process& self, const char* why) noexcept;
// For the owner of an object whose destructor may wait. While it has one, it waits for a stack rather than end without.
void add_waiting_destructor(Process& self);
void remove_waiting_destructor(Pid owner) noexcept;
// Frees what the process holds outside its stack and body, and tells nobody. Its record is never used again.
void end_without_unwinding(Process& self) noexcept;

// In warnings.cpp. It needs the lock.
[[gnu::cold]] void note_many_arrivals(Process& process) noexcept;

inline bool is_abnormal(const Reason& reason) noexcept {
  return reason != Reason::Kind::normal && reason != Reason::Kind::shutdown;
}

struct Ending {
  [[no_unique_address]] Reason reason;
  bool by_signal = false;
};

// Told last of all that a process has ended. The call must not wait.
class ExitObserver {
 public:
  virtual void on_exit(Pid pid, const Ending& ending) noexcept = 0;

 protected:
  ~ExitObserver() = default;
};

// Something that a process belongs to, such as a name or a group. It is called while the process is closing, with no
// lock held, and must not wait.
class Membership {
 public:
  // An heir may take over the unread messages that would otherwise be dropped.
  virtual bool is_heir_of(const Process& /*process*/) const noexcept { return false; }
  virtual bool inherit(Envelope& /*envelope*/) noexcept { return false; }
  virtual void on_closing(Pid pid) noexcept = 0;
  // Empty unless it is a name. This alone is called under the lock, at any time.
  virtual std::string_view name() const noexcept { return {}; }

 protected:
  ~Membership() = default;
};
using Memberships = PooledSet<std::shared_ptr<Membership>>;

// The rarely needed state that other processes touch, under the process's lock.
struct Ties : Pooled {
  // A fatal signal that came over a link or from a scope's child, and can be withdrawn until it is acted on.
  struct LinkExit {
    std::uint64_t order;
    Reason reason;
    Ref scope;
  };

  PooledSet<Pid> links;
  PooledMap<Ref, Pid> watchers;
  PooledMap<Pid, LinkExit> link_exits;
  std::uint64_t link_exits_seen = 0;
  PooledMap<Pid, Ref> scope_of_queued_exit;
  EnvelopeQueue urgent_inbox;
  Steps steps;
  std::uint64_t steps_run = 0;
  Memberships memberships;  // Added to only while the process is open.
};

// The rarely needed state that only the process itself touches.
struct Extras : Pooled {
  Lanes skipped;
  Lanes urgent_skipped;
  EnvelopeQueue urgent_unread;
  PooledMap<Ref, Pid> watching;  // Until the Down is received.
  Litter litter;
  unsigned waiting_destructors = 0;
};

// What a parked process is in. `Process::awaited` is the Signature of a receive or a server, or the Exchange of a call.
using Wait = WaitKind;

inline constexpr std::array wait_names{"receive", "server", "call", "send_wait", "sleep", "blocking", "a Scope", "I/O"};
static_assert(wait_names.size() == static_cast<std::size_t>(Wait::io) + 1);

constexpr const char* name_of(Wait wait) { return wait_names.at(static_cast<std::size_t>(wait)); }

// The record of a process. Records are never freed, so any Pid can be turned into one and locked; `id` then says
// whether it still is that process. A send therefore takes no reference count.
//
// Phases: open; gated, which is open with a Gate; closing, while its queued messages are destroyed, when it is alive
// but accepts only requests; ended.
//
// The task's lock orders every access to the members marked so, and the hand-over of messages through
// them. `alerts` is written under the lock, and also read without it as a hint that the owner should take the
// lock; whoever has received a later message from the same sender has passed through the lock, and sees it. It also
// publishes `gate`, so it is released and acquired.
class alignas(cache_line) Process final : public Task {
 public:
  enum class Phase : std::uint8_t { ended, open, gated, closing };
  enum class Fate : std::uint8_t { none, pending, sealed };
  enum class Readiness : std::uint8_t { not_awaited, on_first_run, on_call };
  enum Alert : std::uint8_t { doomed = 1, urgent_mail = 2, has_agenda = 4, litter = 8, has_steps = 16 };

  // Inline, so that a program and its shared libraries may each link errand without defining this class's vtable twice.
  void run() noexcept override { run_to_end(*this); }
  void fail_to_run(const char* why) noexcept override { end_without_stack(*this, why); }
  void note_run() noexcept override { trace_run(*this); }

  bool has_alert(Alert alert) const noexcept { return (alerts.load(acquire) & alert) != 0; }

  // These need the lock.
  bool is(Pid pid) const noexcept { return id == pid && phase != Phase::ended; }
  void raise_alert(Alert alert) noexcept { alerts.store(alerts.load(relaxed) | alert, release); }
  void clear_alert(Alert alert) noexcept { alerts.store(alerts.load(relaxed) & ~alert, release); }
  Ties& ensure_ties() { return *(ties ? ties : ties = std::make_unique<Ties>()); }
  Gate& ensure_gate() {
    if (!gate) gate = std::make_unique<Gate>();
    phase = Phase::gated;
    return *gate;
  }
  // True if the caller has unparked the process, and must schedule it.
  [[nodiscard]] bool enqueue(Envelope& envelope) noexcept {
    inbox.push(envelope);
    count_arrival();
    if (!parked || (wake_on & envelope.type->bit) == 0) return false;
    unread.append(inbox);  // Saves the receiver from taking the lock again.
    return unpark();
  }
  bool next_arrival_is_noted() const noexcept { return (arrivals + 1) % 1024 == 0; }
  void count_arrival() noexcept {
    const bool is_noted = next_arrival_is_noted();
    ++arrivals;
    if (is_noted) note_many_arrivals(*this);
  }
  std::uint32_t queued() const noexcept { return arrivals - departures.load(relaxed) - (gate ? gate->swept : 0); }
  std::uint64_t messages() const noexcept { return arrivals_so_far() - arrivals_at_birth; }
  // For all the processes of this runtime that have had the record.
  std::uint64_t arrivals_so_far() const noexcept { return std::uint64_t{arrival_wraps} << 32 | arrivals; }

  // For the process itself.
  void count_departure() noexcept { departures.store(departures.load(relaxed) + 1, relaxed); }
  Extras& ensure_extras() { return *(extras ? extras : extras = std::make_unique<Extras>()); }

  // Under the lock; the process itself may read `id` without it. A sender touches only this cache line.
  Phase phase = Phase::ended;
  std::uint32_t arrivals = 0;
  Pid id;
  std::uint64_t wake_on = 0;  // The types that end the current wait.
  EnvelopeQueue inbox;

  // The process's own. While it is parked, the holder of the lock may act for it.
  EnvelopeQueue unread;
  std::unique_ptr<Extras> extras;
  Exchange* unanswered = nullptr;
  const char* waits_forbidden_in = nullptr;
  Atomic<std::uint32_t> departures{0};  // From the mailbox. Others read it as a hint.
  bool warns_if_clogged = false;
  bool hibernating = false;

  // Under the lock again.
  Atomic<std::uint8_t> alerts{0};
  Wait waiting_in = Wait::sleep;
  const void* awaited = nullptr;
  CallSite waiting_at = CallSite::unknown();
  std::unique_ptr<Ties> ties;
  std::unique_ptr<Gate> gate;  // The process may read it without the lock once an alert or a message proves it set.
  Ending ending;
  System* system = nullptr;
  std::uint64_t arrivals_at_birth = 0;
  std::uint32_t arrival_wraps = 0;
  std::uint32_t first_generation = 0;  // The earliest that belonged to `system`.
  Fate fate = Fate::none;
  bool traps_exits = false;
  bool awaited_by_shutdown = false;
  Atomic<bool> wants_job{false};  // A pool's worker that has said it is idle. It clears this without the lock.
  bool warned_of_hold = false;
  bool warned_of_mailbox = false;
  bool supervised = false;

  // Set before it first runs, and then its own.
  Readiness readiness = Readiness::not_awaited;
  bool finishing = false;
  bool stillborn = false;
  bool pinned = false;
  bool failure_is_reported = false;  // By someone else, so that logging it would say it twice.
  bool is_starting_tree = false;     // A top supervisor, until supervise() may return.
  std::uint32_t stack_size = 0;
  std::uint32_t shields = 0;  // Live Uninterruptible guards.
  BodyPtr body;
  ExitObserver* observer = nullptr;
  Pid parent;
  std::unique_ptr<const std::string> label;

  Process* next_free = nullptr;  // See ProcessTable.
};

}  // namespace errand::detail
