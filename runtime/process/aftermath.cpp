#include "process/aftermath.hpp"

#include "process/dead_letters.hpp"
#include "process/limits.hpp"
#include "support/memory_reserve.hpp"

namespace errand::detail {

namespace {

template <class List>
void append(List& list, typename List::value_type item) noexcept {
  if (list.size() == list.capacity()) insist([&] { list.reserve(2 * list.size()); });
  list.push_back(std::move(item));
}

}  // namespace

Aftermath::Work& Aftermath::work() noexcept {
  if (!work_) work_ = insist([] { return std::make_unique<Work>(); });
  return *work_;
}

void Aftermath::drop(Pid target, EnvelopePtr envelope, DropCause cause) {
  append(work().drops, {target, std::move(envelope), cause, {}});
}

void Aftermath::drop(Pid target, Ticket& ticket, EnvelopePtr letter, DropCause cause) {
  if (!letter) return;
  append(work().drops, {target, std::move(letter), cause, ticket.courier() != nullptr ? ticket.share() : TicketRef{}});
}

void Aftermath::give_back_room(const std::shared_ptr<Limits>& limits) {
  limits->return_room();
  if (work().rooms++ == 0) work().limits = limits;
}

void Aftermath::forward(TicketRef ticket) { append(work().forwards, std::move(ticket)); }

void Aftermath::finish() noexcept {
  for (; work_->rooms > 0; --work_->rooms) work_->limits->offer_returned_room();
  for (Drop& each : work_->drops) {
    refuse(each.target, std::move(each.envelope), each.cause);
    if (each.routed) each.routed->courier()->finished();
  }
  for (const TicketRef& ticket : work_->forwards) ticket->courier()->forward(ticket);
}

}  // namespace errand::detail
