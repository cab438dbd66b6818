#pragma once

#include <boost/container/small_vector.hpp>
#include <errand/drop_cause.hpp>
#include <memory>

#include "mailbox/ticket.hpp"

namespace errand::detail {

class Limits;

// What is decided under a mailbox's lock but must be done outside it, because it runs the user's code or takes other
// locks. Declare one before the lock; its destructor does the work.
class Aftermath {
 public:
  Aftermath() = default;
  Aftermath(const Aftermath&) = delete;
  Aftermath& operator=(const Aftermath&) = delete;
  ~Aftermath() {
    if (work_) finish();
  }

  // The envelope may be a ticket. It must hold no room.
  void drop(Pid target, EnvelopePtr envelope, DropCause cause);
  // For what was taken out of a ticket that stays where it is.
  void drop(Pid target, Ticket& ticket, EnvelopePtr letter, DropCause cause);
  // The room is free at once. Only the waking of a sender is put off.
  void give_back_room(const std::shared_ptr<Limits>& limits);
  void forward(TicketRef ticket);

  // Room that send_wait() took for one letter. Whoever uses it clears this.
  struct Prepaid {
    const Limits* limits = nullptr;
    const Envelope* letter = nullptr;
  } prepaid;

 private:
  struct Drop {
    Pid target;
    EnvelopePtr envelope;
    DropCause cause;
    TicketRef routed;  // The ticket that it came from, if that has a courier to tell.
  };
  struct Work : Pooled {
    std::shared_ptr<Limits> limits;
    std::size_t rooms = 0;
    boost::container::small_vector<Drop, 2> drops;
    boost::container::small_vector<TicketRef, 2> forwards;
  };

  Work& work() noexcept;
  void finish() noexcept;

  std::unique_ptr<Work> work_;
};

}  // namespace errand::detail
