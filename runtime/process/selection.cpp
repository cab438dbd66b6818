// Selective receive. A mailbox is, oldest first: the lanes of skipped messages, the unread queue, and the inbox that
// senders fill. Urgent messages have lanes and a queue of their own, which are searched ahead of those. A receive walks
// the lanes once and then looks only at what is new, so each message meets its guards once.

#include <algorithm>
#include <errand/detail/selection.hpp>
#include <stdexcept>
#include <variant>

#include "process/delivery.hpp"
#include "process/describe.hpp"
#include "process/notices.hpp"
#include "process/roles.hpp"
#include "process/system.hpp"
#include "process/waits.hpp"

namespace errand::detail {
namespace {

// A server drops what no clause names, where a plain receive skips it.
template <bool Serving>
class Selector {
 public:
  Selector(Process& self, const Signature& signature, void* clauses) noexcept
      : self_(self), signature_(signature), clauses_(clauses) {}

  Selection selection(Envelope* envelope) const noexcept { return {envelope, clause_}; }

  Envelope* search_skipped(Extras& extras) {
    if (Envelope* found = search(extras.urgent_skipped)) return found;
    if (Envelope* found = search_urgent_unread(extras)) return found;
    return search(extras.skipped);
  }

  [[gnu::always_inline]] Envelope* search_unread() {
    if (self_.extras) {
      if (Envelope* found = search_urgent_unread(*self_.extras)) return found;
    }
    return search(self_.unread, &Extras::skipped);
  }

 private:
  enum class Verdict { skip, take, unhandled, guard_threw };

  [[gnu::always_inline]] Verdict judge(Envelope& envelope) {
    bool named = !Serving;
    for (const Alternative& alternative : signature_.alternatives) {
      if (alternative.type != envelope.type && !alternative.catches_all) continue;
      named = true;
      if (alternative.guard != nullptr) {
        const Verdict verdict = run_guard(alternative, envelope);
        if (verdict == Verdict::skip) continue;
        if (verdict == Verdict::guard_threw) return verdict;
      }
      clause_ = static_cast<std::size_t>(&alternative - signature_.alternatives.data());
      return Verdict::take;
    }
    return named ? Verdict::skip : Verdict::unhandled;
  }

  // A server must lose the message whose guard threw, or it would meet it again when it resumes or restarts.
  Verdict run_guard(const Alternative& alternative, Envelope& envelope) {
    const auto run = [&] {
      const NoWaiting no_waiting{"a guard", &self_};
      const bool fits = envelope.role == Role::plain ? alternative.guard(clauses_, envelope)
                                                     : inspect(self_, envelope, alternative, clauses_);
      return fits ? Verdict::take : Verdict::skip;
    };
    if constexpr (Serving) {
      try {
        return run();
      } catch (...) {
        guard_failure_ = std::current_exception();
        return Verdict::guard_threw;
      }
    } else {
      return run();
    }
  }

  // For an envelope that has left the mailbox. Null if it is not for a handler after all.
  [[gnu::always_inline]] Envelope* carry_out(Verdict verdict, Envelope* envelope) {
    if constexpr (Serving) {
      if (verdict == Verdict::unhandled) return drop_unhandled(self_, EnvelopePtr{envelope}), nullptr;
      if (verdict == Verdict::guard_threw) {
        drop_unhandled(self_, EnvelopePtr{envelope}, "had a guard throw on");
        std::rethrow_exception(guard_failure_);
      }
    }
    if (envelope->role != Role::plain) return hand_out(self_, envelope);
    if (envelope->counted) [[unlikely]] {
      self_.gate->limits->give_back_for(*envelope);
    }
    return envelope;
  }

  [[gnu::always_inline]] Envelope* search(EnvelopeQueue& queue, Lanes Extras::*lanes) {
    while (Envelope* envelope = queue.front()) {
      if (const Verdict verdict = judge(*envelope); verdict == Verdict::skip) {
        (self_.ensure_extras().*lanes).file_front(queue);
      } else if (Envelope* letter = carry_out(verdict, queue.pop())) {
        return letter;
      }
    }
    return nullptr;
  }

  Envelope* search_urgent_unread(Extras& extras) {
    return extras.urgent_unread.empty() ? nullptr : search_urgent_queue(extras);
  }
  [[gnu::noinline]] Envelope* search_urgent_queue(Extras& extras) {
    return search(extras.urgent_unread, &Extras::urgent_skipped);
  }

  Envelope* search(Lanes& lanes) {
    return (Serving ? !lanes.empty() : lanes.may_hold(signature_)) ? walk(lanes) : nullptr;
  }
  [[gnu::noinline]] Envelope* walk(Lanes& lanes) {
    Lanes::Walk walk{lanes, Serving ? Signature::any() : signature_};
    while (Envelope* envelope = walk.next()) {
      const Verdict verdict = judge(*envelope);
      if (verdict == Verdict::skip) continue;
      walk.remove();
      if (Envelope* letter = carry_out(verdict, envelope)) return letter;
    }
    return nullptr;
  }

  Process& self_;
  const Signature& signature_;
  void* clauses_;
  std::size_t clause_ = 0;
  [[no_unique_address]] std::conditional_t<Serving, std::exception_ptr, std::monostate> guard_failure_;
};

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

  Selection deadline_selection() const noexcept { return {nullptr, limits_->deadline_clause}; }
  // Whichever of the two clauses is due first.
  Selection selection() const noexcept {
    return {nullptr, due_ < limits_->deadline ? limits_->after_clause : limits_->deadline_clause};
  }

 private:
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

template <bool Serving>
[[gnu::always_inline]] inline Selection wait_and_select(const Signature& signature, void* clauses,
                                                        const ReceiveLimits* limits, ServerWait* server) {
  Process& self = begin_wait("receive");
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
    WakeOn wake_on{.message_types = Serving ? ~std::uint64_t{0} : signature.type_bits, .time = timeout.due()};

    self.lock.lock();
    if (time_is_up || !self.inbox.empty()) {
      self.unread.append(self.inbox);
      self.lock.unlock();
    } else if (Serving && server->in_pool && !self.wants_job.load(relaxed)) {
      self.wants_job.store(true, relaxed);
      self.lock.unlock();
      post_or_discard(self.parent, make_letter<WorkerIdle>(WorkerIdle{self.id}));
    } else if (!Serving || !server->may_hibernate) {
      park(self, "receive", wake_on);
    } else if (prepare_to_park(self, "server", wake_on)) {
      server->due = timeout.due();
      self.hibernating = true;
      Worker::current()->park_without_stack(self, wake_on.time);
      return {nullptr, Selection::hibernated};
    }
    attend(self);
    if (timeout.deadline_reached()) return timeout.deadline_selection();
  }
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

Selection select(const Signature& signature, void* clauses, const ReceiveLimits* limits) {
  return wait_and_select<false>(signature, clauses, limits, nullptr);
}

Selection select(const Signature& signature, void* clauses, const ReceiveLimits* limits, ServerWait& wait) {
  const Selection selection = wait_and_select<true>(signature, clauses, limits, &wait);
  if (wait.in_pool && selection.clause != Selection::hibernated) current_process()->wants_job.store(false, relaxed);
  return selection;
}

void throw_handler_returned() {
  throw std::logic_error{"errand::receive_as: a handler that returns void must quit or throw"};
}

}  // namespace errand::detail
