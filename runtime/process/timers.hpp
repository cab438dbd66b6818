#pragma once

#include <errand/detail/timer.hpp>
#include <memory>

#include "mailbox/ticket.hpp"

namespace errand::detail {

// `holder` keeps the message until it is due. It is also the receiver, unless there is a courier to take it on.
TicketRef start_timer(Pid holder, std::shared_ptr<Courier> courier, TimeLimit time, EnvelopePtr letter);
TicketRef start_ticks(Pid holder, std::shared_ptr<Courier> courier, TimeLimit period, LetterMaker make_letter);

EnvelopePtr expiring(TimeLimit time, EnvelopePtr letter);

// Makes a timer to `holder` due at once, if it is not yet.
void bring_forward(Pid holder, Ticket& ticket) noexcept;

}  // namespace errand::detail
