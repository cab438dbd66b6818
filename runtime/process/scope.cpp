#include <errand/links.hpp>
#include <errand/process.hpp>
#include <errand/receive.hpp>
#include <errand/scope.hpp>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <vector>

#include "process/describe.hpp"
#include "process/newborn.hpp"
#include "process/signals.hpp"
#include "process/simulator.hpp"
#include "process/system.hpp"
#include "process/waits.hpp"
#include "support/memory_reserve.hpp"

namespace errand {
namespace detail {

// Modes: open, where a child's failure is signalled to the owner; joining, where the first is kept for join(); and
// stopping, where failures are expected and new children never run.
//
// Everything is under the mutex. `may_proceed_` mirrors the condition that the waiter needs, since a wait reads it
// under the process's lock instead; the waiter takes the mutex again before it acts, or frees the state.
class ScopeState final : public ExitObserver {
 public:
  explicit ScopeState(Process& owner) : system_(*owner.system), owner_(owner.id) { add_waiting_destructor(owner); }
  ~ScopeState() { remove_waiting_destructor(owner_); }

  Pid start(const SpawnOptions& options, BodyPtr body) {
    Newborn child{system_, options, std::move(body)};
    const std::lock_guard guard{mutex_};
    children_.insert(child.pid());
    child.observe(*this);
    update_may_proceed();
    return mode_ == Mode::stopping ? child.pid() : child.start();
  }

  void on_exit(Pid child, const Ending& ending) noexcept override {
    std::unique_lock lock{mutex_};
    children_.erase(child);
    if (ending.reason != Reason::Kind::normal) {
      if (mode_ == Mode::open) {
        signal_scope_failure(owner_, id_, child, ending.reason);
        signalled_ = true;
      } else if (!failure_) {
        failure_ = ending.reason;
      }
    }
    keep_order_with(owner_);
    if (!update_may_proceed()) return;
    const Pid waiter = waiter_;
    const void* const event = this;
    lock.unlock();
    notify(waiter, event);
  }

  void join(CallSite site) {
    Process& self = require_process("Scope::join");
    if (self.id != owner_) throw std::logic_error{"errand::Scope::join was called by a process that is not its owner"};
    if (self.waits_forbidden_in != nullptr) begin_wait("Scope::join");

    enter(Mode::joining, self.id);
    std::optional<Reason> failure = take_back_failure(self);
    begin_wait("Scope::join");
    if (!failure) failure = await_outcome(self, site);
    if (failure) stop();
    reopen();
    if (failure) rethrow(*failure);
  }

  void stop() noexcept {
    insist([this] { stop_children(); });
  }

 private:
  enum class Mode { open, joining, stopping };

  void stop_children() {
    if (children().empty()) return;
    const Uninterruptible guard;
    enter(Mode::stopping, require_process("Scope::~Scope").id);
    Process& self = begin_wait("Scope::~Scope");
    for (const Pid child : children()) {
      unlink(child);  // It may have linked to the owner by itself.
      send_exit_from(owner_, child, Reason::shutdown());
    }
    if (all_end_by(self, clock_now() + stop_patience)) return;
    for (const Pid child : children()) kill(child);
    for (unsigned reminders = 0; !all_end_by(self, next_reminder(reminders)); ++reminders) {
      report_stragglers(system_.log, "a Scope of " + describe(self), children());
    }
  }

  bool update_may_proceed() noexcept {
    const bool may_proceed = children_.empty() || (mode_ == Mode::joining && failure_);
    may_proceed_.store(may_proceed, relaxed);
    return may_proceed;
  }

  void enter(Mode mode, Pid waiter) noexcept {
    const std::lock_guard guard{mutex_};
    mode_ = mode;
    waiter_ = waiter;
    update_may_proceed();
  }

  void reopen() noexcept {
    std::optional<Reason> forgotten;  // Destroyed outside the mutex.
    const std::lock_guard guard{mutex_};
    mode_ = Mode::open;
    waiter_ = {};
    forgotten.swap(failure_);
  }

  std::vector<Pid> children() {
    const std::lock_guard guard{mutex_};
    return {children_.begin(), children_.end()};
  }

  // A child may fail just before join() is called. The outcome must not depend on that race.
  std::optional<Reason> take_back_failure(Process& self) {
    if (const std::lock_guard guard{mutex_}; !std::exchange(signalled_, false)) return std::nullopt;
    std::optional<Reason> first = withdraw_scope_failures(self, id_);
    const auto is_from_child = [&](const Exit& exit) { return scope_of_queued_exit(self, exit.from) == id_; };
    const auto keep_first = [&](const Exit& exit) {
      if (!first) first = exit.reason;
      return true;
    };
    while (receive(when(is_from_child, keep_first), after(Instant{}, [] { return false; }))) {
    }
    return first;
  }

  // Returns the first failure, or nothing once all the children have ended normally.
  std::optional<Reason> await_outcome(Process& self, CallSite site) {
    for (;;) {
      wait(self, never, site);
      const std::lock_guard guard{mutex_};
      if (failure_ || children_.empty()) return failure_;
    }
  }

  bool all_end_by(Process& self, Instant until) {
    while (wait(self, until, CallSite::unknown())) {
      const std::lock_guard guard{mutex_};
      if (children_.empty()) return true;
    }
    return false;
  }

  bool wait(Process& self, Instant until, CallSite site) {
    return wait_for_event(self, {Wait::scope, site, this, until}, [this] { return may_proceed_.load(relaxed); });
  }

  System& system_;
  Pid owner_;
  Ref id_ = make_ref();
  std::mutex mutex_;
  PooledSet<Pid> children_;
  Mode mode_ = Mode::open;
  bool signalled_ = false;
  std::optional<Reason> failure_;
  Pid waiter_;
  Atomic<bool> may_proceed_{true};
};

}  // namespace detail

Scope::Scope() : state_(std::make_unique<detail::ScopeState>(detail::require_process("Scope"))) {}

Scope::~Scope() { state_->stop(); }

void Scope::join(detail::CallSite site) { state_->join(site); }

Pid Scope::start(const SpawnOptions& options, detail::BodyPtr body) { return state_->start(options, std::move(body)); }

}  // namespace errand
