// The wait in a receive: for a match, a timeout or a signal.

#include <algorithm>
#include <errand/detail/selection.hpp>
#include <stdexcept>

#include "process/delivery.hpp"
#include "process/describe.hpp"
#include "process/notices.hpp"
#include "process/selector.hpp"
#include "process/simulator.hpp"
#include "process/system.hpp"
#include "process/waits.hpp"

namespace errand::detail {
namespace {

// The timeout clauses of one receive. The clock is not read for `after` until the mailbox has been found wanting.
class Timeout {
 public:
  explicit Timeout(const ReceiveLimits* limits) noexcept : limits_(limits) {}

  bool deadline_reached() const noexcept { return limits_ != nullptr && reached(limits_->deadline); }
  Instant due() const noexcept { return due_; }
  void resume(Instant due) noexcept {
    due_ = due;
    started_ = true;
  }

  bool is_up() noexcept {
    if (limits_ == nullptr) return false;
    if (!std::exchange(started_, true)) due_ = std::min(limits_->after.deadline(), limits_->deadline);
    return due_ == Instant{} || reached(due_);
  }

  Selection deadline_selection() const noexcept { return select(limits_->deadline_clause); }
  // Whichever of the two clauses is due first.
  Selection selection() const noexcept {
    return select(due_ < limits_->deadline ? limits_->after_clause : limits_->deadline_clause);
  }

 private:
  static Selection select(std::size_t clause) noexcept {
    if (Simulator* simulator = Simulator::of_thread()) simulator->note_timeout();
    return {nullptr, clause};
  }

  const ReceiveLimits* limits_;
  Instant due_ = never;
  bool started_ = false;
};

void warn_if_clogged(const Process& self) noexcept {
  if (!self.extras || !self.gate->limits->is_filled_by(self.extras->skipped.size())) return;
  self.system->log.write_sparingly(LogLevel::warning, [&] {
    return describe(self) + " waits in receive, but its mailbox is full of messages that it has skipped";
  });
}

// True if a server has hibernated.
template <bool Serving>
[[gnu::always_inline]] inline bool refill_or_park(Process& self, const Signature& signature, Instant due,
                                                  bool time_is_up, CallSite site, ServerWait* server) {
  WakeOn wake_on{Serving ? Wait::server : Wait::receive, site, &signature, due,
                 Serving ? ~std::uint64_t{0} : signature.type_bits};
  self.lock.lock();
  if (time_is_up || !self.inbox.empty()) {
    self.unread.append(self.inbox);
    self.lock.unlock();
  } else if (Serving && server->in_pool && !self.wants_job.load(relaxed)) {
    self.wants_job.store(true, relaxed);
    self.lock.unlock();
    post_or_discard(self.parent, make_letter<WorkerIdle>(WorkerIdle{self.id}));
  } else if (!Serving || !server->may_hibernate) {
    park(self, wake_on);
  } else if (prepare_to_park(self, wake_on)) {
    server->due = due;
    self.hibernating = true;
    Worker::current()->park_without_stack(self, wake_on.time);
    return true;
  }
  return false;
}

template <bool Serving>
[[gnu::always_inline]] inline Selection wait_and_select(const Signature* wanted, void* clauses,
                                                        const ReceiveLimits* limits, CallSite site,
                                                        ServerWait* server) {
  const Signature& signature = *wanted;
  Process& self = begin_wait("receive", Worker::current_on_entry());
  Timeout timeout{limits};
  const bool resumed = Serving && std::exchange(self.hibernating, false);
  if (resumed) timeout.resume(server->due);
  if (timeout.deadline_reached()) return timeout.deadline_selection();
  Selector<Serving> selector{self, signature, clauses};
  if (self.extras && !resumed) {
    if (Envelope* found = selector.search_skipped(*self.extras)) return selector.selection(found);
  }

  // The inbox is emptied once more after the time is up, so a queued match wins, but only once, so a flood of
  // other messages postpones nothing.
  for (bool time_is_up = false;;) {
    if (Envelope* found = selector.search_unread()) return selector.selection(found);
    if (time_is_up) return timeout.selection();
    time_is_up = timeout.is_up();
    if (time_is_up) {
      attend(self);  // A delayed message that was due first wins too.
    } else if (self.warns_if_clogged) {
      warn_if_clogged(self);
    }
    if (refill_or_park<Serving>(self, signature, timeout.due(), time_is_up, site, server))
      return {nullptr, Selection::hibernated};
    if (must_unwind(self)) return {nullptr, Selection::must_unwind};
    if (timeout.deadline_reached()) return timeout.deadline_selection();
  }
}

[[gnu::always_inline]] inline Selection serve(const Signature& signature, void* clauses, const ReceiveLimits* limits,
                                              ServerWait& wait) {
  const Selection selection = call_hot<wait_and_select<true>>(&signature, clauses, limits, wait.site, &wait);
  if (wait.in_pool && selection.clause != Selection::hibernated) current_process()->wants_job.store(false, relaxed);
  return selection;
}

}  // namespace

Signature::Signature(std::span<const Alternative> clauses) noexcept : alternatives(clauses) {
  for (const Alternative& alternative : alternatives) {
    catches_all |= alternative.catches_all;
    if (alternative.type != nullptr) type_bits |= alternative.type->bit;
  }
  if (catches_all) type_bits = ~std::uint64_t{0};
}

const Signature& Signature::any() noexcept {
  static constexpr Alternative catch_all{.catches_all = true};
  static const Signature signature{{&catch_all, 1}};
  return signature;
}

[[gnu::noinline]] Selection select(const Signature& signature, void* clauses, CallSite site) {
  return call_hot<wait_and_select<false>>(&signature, clauses, nullptr, site, nullptr);
}

[[gnu::noinline]] Selection select(const Signature& signature, void* clauses, const ReceiveLimits& limits,
                                   CallSite site) {
  return call_hot<wait_and_select<false>>(&signature, clauses, &limits, site, nullptr);
}

[[gnu::noinline]] Selection select(const Signature& signature, void* clauses, ServerWait& wait) {
  return serve(signature, clauses, nullptr, wait);
}

[[gnu::noinline]] Selection select(const Signature& signature, void* clauses, const ReceiveLimits& limits,
                                   ServerWait& wait) {
  return serve(signature, clauses, &limits, wait);
}

void throw_handler_returned() {
  throw std::logic_error{"errand::receive_as: a handler that returns void must quit or throw"};
}

}  // namespace errand::detail
