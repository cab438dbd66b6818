#pragma once

#include <errand/detail/selection.hpp>
#include <exception>
#include <type_traits>
#include <variant>

#include "process/current.hpp"
#include "process/roles.hpp"
#include "support/scrutiny.hpp"

namespace errand::detail {

// Finds the message that one receive takes.
//
// A mailbox is, oldest first: the lanes of skipped messages, the unread queue, and the inbox that senders fill. Urgent
// messages have lanes and a queue of their own, which are searched ahead of those. A receive walks the lanes once and
// then looks only at what is new, so each message meets its guards once.
//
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
  [[gnu::always_inline]] Verdict run_guard(const Alternative& alternative, Envelope& envelope) {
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
    self_.count_departure();
    if constexpr (Serving) {
      if (verdict == Verdict::unhandled) return drop_unhandled(self_, EnvelopePtr{envelope}), nullptr;
      if (verdict == Verdict::guard_threw) {
        drop_unhandled(self_, EnvelopePtr{envelope}, "had a guard throw on");
        std::rethrow_exception(guard_failure_);
      }
    }
    if (Scrutiny::exists()) return hand_out_on_record(self_, envelope);
    if (envelope->role != Role::plain) return hand_out(self_, envelope);
    if (envelope->counted) [[unlikely]] {
      self_.gate->limits->give_back_for(*envelope);
    }
    return envelope;
  }

  [[gnu::always_inline]] Envelope* search(EnvelopeQueue& queue, Lanes Extras::*lanes) {
    while (Envelope* envelope = queue.front()) {
      __builtin_prefetch(envelope->next);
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
    for (Lanes::Walk walk{lanes, Serving ? Signature::any() : signature_}; Envelope* envelope = walk.current();) {
      if (const Verdict verdict = judge(*envelope); verdict == Verdict::skip) {
        walk.pass();
      } else if (Envelope* letter = carry_out(verdict, &walk.remove())) {
        return letter;
      }
    }
    return nullptr;
  }

  Process& self_;
  const Signature& signature_;
  void* clauses_;
  std::size_t clause_ = 0;
  [[no_unique_address]] std::conditional_t<Serving, std::exception_ptr, std::monostate> guard_failure_;
};

}  // namespace errand::detail
