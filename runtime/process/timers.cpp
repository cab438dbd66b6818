#include "process/timers.hpp"

#include <mutex>
#include <stdexcept>

#include "process/current.hpp"
#include "process/dead_letters.hpp"
#include "process/delivery.hpp"
#include "process/gate.hpp"
#include "process/locked.hpp"
#include "process/system.hpp"

namespace errand::detail {
namespace {

// Returns the ticket if the holder has ended.
[[gnu::always_inline]] inline TicketRef try_hold(Pid holder, Instant due, TicketRef ticket) {
  Locked process{holder};
  if (!process.is_open()) return ticket;
  hold_until(process, due, std::move(ticket));
  return {};
}

bool holds(const Locked& process, const Ticket& ticket) noexcept {
  return process.is_open() && ticket.holder.load(relaxed) == process->id;
}

// If the ticket is between holders, the next one gives its room back, unless it has just arrived there.
[[gnu::always_inline]] inline Ticket::Remains take_back(Ticket& ticket, Aftermath& aftermath) noexcept {
  if (Locked process{ticket.holder.load(relaxed)}; holds(process, ticket))
    return cancel_at_gate(process, ticket, aftermath);
  Ticket::Remains remains = ticket.revoke(Ticket::Fate::cancelled, false);
  if (Locked process{ticket.holder.load(relaxed)}; holds(process, ticket))
    release_cancelled(process, ticket, aftermath);
  return remains;
}

bool cancel(Ticket& ticket) noexcept {
  Aftermath aftermath;
  return ticket.live() && take_back(ticket, aftermath).fate == Ticket::Fate::live;
}

// The ticks of send_every(). Each is an ordinary timer, started once the one before it is out of the mailbox, so they
// cannot pile up.
//
// States: running, with a current ticket; over, with none. Both are under the mutex, which is taken before a process's
// lock. A ticket refers back to this, so ending also breaks that cycle. The user's message is copied and destroyed only
// outside the mutex.
class Ticks final : public Courier, public std::enable_shared_from_this<Ticks> {
 public:
  Ticks(Pid holder, std::shared_ptr<Courier> courier, Instant::duration period, LetterMaker make_letter)
      : holder_(holder),
        courier_(std::move(courier)),
        period_(period),
        make_letter_(std::make_shared<const LetterMaker>(std::move(make_letter))) {}

  // Empty if the ticks are over.
  TicketRef start_next() {
    std::unique_lock lock{mutex_};
    const std::shared_ptr<const LetterMaker> make_letter = make_letter_;
    lock.unlock();
    if (!make_letter) return {};
    TicketRef ticket = Ticket::make_timer((*make_letter)(), shared_from_this());
    TicketRef handle{&*ticket};

    lock.lock();
    if (make_letter_) ticket = try_hold(holder_, next_due(), std::move(ticket));
    if (!ticket) current_ = handle;
    lock.unlock();
    if (!ticket) return handle;
    end();
    return {};
  }

  void forward(TicketRef ticket) noexcept override { courier_->forward(std::move(ticket)); }

  void finished() noexcept override {
    const NoWaiting no_waiting{"the copy constructor of a periodic message"};
    try {
      start_next();
    } catch (...) {
      end();
      if (const Process* self = current_process()) {
        self->system->log.write(LogLevel::error, [] {
          return "send_every has stopped, since copying its message threw: " +
                 to_string(Reason::error(std::current_exception()));
        });
      }
    }
  }

  TicketRef ticket_to_cancel(const TicketRef& /*first*/, bool& prevented_more) noexcept override {
    TicketRef current = end();
    prevented_more = static_cast<bool>(current);
    return current;
  }

 private:
  Instant next_due() const noexcept {
    if (period_ == Instant::duration::max()) return never;
    return start_ + ((clock_now() - start_) / period_ + 1) * period_;
  }

  TicketRef end() noexcept {
    std::shared_ptr<const LetterMaker> make_letter;
    const std::lock_guard guard{mutex_};
    make_letter.swap(make_letter_);
    return std::move(current_);
  }

  Pid holder_;
  std::shared_ptr<Courier> courier_;
  Instant start_ = clock_now();
  Instant::duration period_;
  std::mutex mutex_;
  std::shared_ptr<const LetterMaker> make_letter_;
  TicketRef current_;
};

}  // namespace

TicketRef start_timer(Pid holder, std::shared_ptr<Courier> courier, TimeLimit time, EnvelopePtr letter) {
  keep_order_with(holder);
  const Instant due = time.deadline();
  TicketRef ticket = Ticket::make_timer(std::move(letter), std::move(courier));
  TicketRef handle{&*ticket};
  // No delay at all still comes after what is already overdue.
  ticket = try_hold(holder, due == Instant{} ? clock_now() : due, std::move(ticket));
  if (ticket) refuse(holder, EnvelopePtr{ticket.release()}, DropCause::dead);
  return handle;
}

TicketRef start_ticks(Pid holder, std::shared_ptr<Courier> courier, TimeLimit period, LetterMaker make_letter) {
  const Instant::duration length = period.length();
  if (length == Instant::duration::zero())
    throw std::invalid_argument{"errand::send_every: the period must be positive"};
  return std::make_shared<Ticks>(holder, std::move(courier), length, std::move(make_letter))->start_next();
}

void bring_forward(Pid holder, Ticket& ticket) noexcept {
  Aftermath aftermath;
  Locked process{holder};
  if (!process.is_open() || ticket.queued()) return;
  if (EnvelopePtr letter = cancel_at_gate(process, ticket, aftermath).letter)
    deliver(process, std::move(letter), aftermath);
}

TicketRef post_after(Pid to, TimeLimit time, EnvelopePtr letter) {
  return start_timer(to, nullptr, time, std::move(letter));
}

TicketRef post_every(Pid to, TimeLimit period, LetterMaker make_letter) {
  return start_ticks(to, nullptr, period, std::move(make_letter));
}

bool cancel_timer(const TicketRef& ticket) noexcept {
  if (!ticket) return false;
  if (!ticket->courier()) return cancel(*ticket);
  bool prevented_more = false;
  const TicketRef current = ticket->courier()->ticket_to_cancel(ticket, prevented_more);
  return (current && cancel(*current)) || prevented_more;
}

EnvelopePtr expiring(TimeLimit time, EnvelopePtr letter) {
  const Instant expiry = time.deadline();
  return expiry == never ? std::move(letter) : EnvelopePtr{Ticket::make_expiring(std::move(letter), expiry).release()};
}

bool post_expiring(Pid to, TimeLimit time, EnvelopePtr letter) {
  Aftermath aftermath;
  return post(to, expiring(time, std::move(letter)), aftermath);
}

}  // namespace errand::detail
