#include "process/aftermath.hpp"

#include "process/dead_letters.hpp"
#include "process/limits.hpp"

namespace errand::detail {

void Aftermath::drop(Pid target, EnvelopePtr envelope, DropCause cause) {
  work().drops.push_back({target, std::move(envelope), cause, {}});
}

void Aftermath::drop(Pid target, Ticket& ticket, EnvelopePtr letter, DropCause cause) {
  if (letter)
    work().drops.push_back(
        {target, std::move(letter), cause, ticket.courier() != nullptr ? ticket.share() : TicketRef{}});
}

void Aftermath::give_back_room(const std::shared_ptr<Limits>& limits) {
  limits->return_room();
  if (work().rooms++ == 0) work().limits = limits;
}

void Aftermath::forward(TicketRef ticket) { work().forwards.push_back(std::move(ticket)); }

void Aftermath::finish() noexcept {
  for (; work_->rooms > 0; --work_->rooms) work_->limits->offer_returned_room();
  for (Drop& each : work_->drops) {
    refuse(each.target, std::move(each.envelope), each.cause);
    if (each.routed) each.routed->courier()->finished();
  }
  for (const TicketRef& ticket : work_->forwards) ticket->courier()->forward(ticket);
}

}  // namespace errand::detail
