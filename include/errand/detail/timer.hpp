#pragma once

#include <errand/detail/envelope.hpp>
#include <errand/name.hpp>
#include <errand/pid.hpp>
#include <errand/time.hpp>
#include <functional>
#include <utility>

namespace errand::detail {

class Ticket;

void retain(Ticket& ticket) noexcept;
void let_go_of(Ticket& ticket) noexcept;

// A counted reference.
class TicketRef {
 public:
  TicketRef() noexcept = default;
  // Takes over a reference that has been counted already.
  explicit TicketRef(Ticket* counted) noexcept : ticket_(counted) {}
  TicketRef(const TicketRef& other) noexcept : ticket_(other.ticket_) {
    if (ticket_ != nullptr) retain(*ticket_);
  }
  TicketRef(TicketRef&& other) noexcept : ticket_(other.release()) {}
  TicketRef& operator=(TicketRef other) noexcept {
    std::swap(ticket_, other.ticket_);
    return *this;
  }
  ~TicketRef() {
    if (ticket_ != nullptr) let_go_of(*ticket_);
  }

  explicit operator bool() const noexcept { return ticket_ != nullptr; }
  Ticket& operator*() const noexcept { return *ticket_; }
  Ticket* operator->() const noexcept { return ticket_; }
  Ticket* release() noexcept { return std::exchange(ticket_, nullptr); }

 private:
  Ticket* ticket_ = nullptr;
};

using LetterMaker = std::function<EnvelopePtr()>;

TicketRef post_after(Pid to, TimeLimit time, EnvelopePtr letter);
TicketRef post_after(const Name& to, TimeLimit time, EnvelopePtr letter);
TicketRef post_every(Pid to, TimeLimit period, LetterMaker make_letter);
TicketRef post_every(const Name& to, TimeLimit period, LetterMaker make_letter);
bool cancel_timer(const TicketRef& ticket) noexcept;
bool post_expiring(Pid to, TimeLimit time, EnvelopePtr letter);
bool post_expiring(const Name& to, TimeLimit time, EnvelopePtr letter);

}  // namespace errand::detail
