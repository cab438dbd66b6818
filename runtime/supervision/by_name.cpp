// Each way of sending, and the registry, for a Name.

#include <errand/detail/exchange.hpp>
#include <errand/send.hpp>

#include "process/current.hpp"
#include "process/locked.hpp"
#include "process/system.hpp"
#include "process/timers.hpp"
#include "supervision/post_box.hpp"

namespace errand {
namespace detail {
namespace {

class NameDoor final : public Door {
 public:
  explicit NameDoor(NameEntry& name) noexcept : name_(name) {}

  void knock(Knock& knock, Aftermath& aftermath) override { PostBox::knock(name_, knock, aftermath); }
  void post(EnvelopePtr letter, Aftermath& aftermath) override { PostBox::post(name_, std::move(letter), aftermath); }

 private:
  NameEntry& name_;
};

Pid timer_holder_for(const Name& name) {
  if (System* system = current_system()) return system->timer_holder.pid();
  const std::optional<Pid> holder = TimerHolder::for_thread([&] { return PostBox::system_of(*name.entry()); });
  if (!holder) throw NameError{"errand: no runtime has the name \"" + name.text() + "\" yet, and there are several"};
  return *holder;
}

}  // namespace

bool post(const Name& to, Envelope* envelope) {
  Aftermath aftermath;
  return PostBox::post(*to.entry(), EnvelopePtr{envelope}, aftermath);
}

bool post_urgent(const Name& to, Envelope* envelope) {
  envelope->urgent = true;
  return post(to, envelope);
}

void post_awaited_request(const Name& to, Envelope* request) {
  if (Process* self = current_process(); self != nullptr && PostBox::whereis(to) == self->id) {
    return post_awaited_request(self->id, request);
  }
  post(to, request);
}

bool post_when_room(const Name& to, TimeLimit limit, const UnsentLetter& letter, CallSite site) {
  NameDoor door{*to.entry()};
  return post_with_patience(door, limit, letter, site);
}

TicketRef post_after(const Name& to, TimeLimit time, EnvelopePtr letter) {
  return start_timer(timer_holder_for(to), to.entry(), time, std::move(letter));
}

TicketRef post_every(const Name& to, TimeLimit period, LetterMaker make_letter) {
  return start_ticks(timer_holder_for(to), to.entry(), period, std::move(make_letter));
}

bool post_expiring(const Name& to, TimeLimit time, EnvelopePtr letter) {
  return post(to, expiring(time, std::move(letter)).release());
}

void forward_to_name(NameEntry& name, TicketRef ticket) noexcept {
  Aftermath aftermath;
  PostBox::post(name, EnvelopePtr{ticket.release()}, aftermath);
}

}  // namespace detail

void register_name(const Name& name, Pid pid) {
  detail::System* system = nullptr;
  if (const detail::Locked process{pid}) {
    system = process->system;
    if (system->is_a_probes_own) {
      throw NameError{"errand: a Probe can have the name \"" + name.text() +
                      "\" only if it is made in a process, or while exactly one Runtime exists"};
    }
  }
  if (system == nullptr || !std::make_shared<detail::PostBox>(*system, name, false, nullptr)->bind(pid)) {
    throw NameError{"errand: cannot give the name \"" + name.text() + "\" to " + to_string(pid) + ", which has ended"};
  }
}

bool unregister_name(const Name& name) { return detail::PostBox::unregister(name); }

std::optional<Pid> whereis(const Name& name) { return detail::PostBox::whereis(name); }

}  // namespace errand
