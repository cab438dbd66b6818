#include "process/send_wait.hpp"

#include <algorithm>

#include "process/delivery.hpp"
#include "process/gate.hpp"
#include "process/waits.hpp"

namespace errand::detail {
namespace {

class PidDoor final : public Door {
 public:
  explicit PidDoor(Pid pid) noexcept : pid_(pid) {}

  void knock(Knock& knock, Aftermath& aftermath) override {
    if (Locked process{pid_}; process.is_open()) knock.at(process, aftermath);
  }
  void post(EnvelopePtr letter, Aftermath& aftermath) override { detail::post(pid_, std::move(letter), aftermath); }

 private:
  Pid pid_;
};

}  // namespace

Knock::~Knock() {
  if (holds_room_) limits_->give_back();
  if (full_room_ == nullptr) return;
  limits_->senders().leave(for_closing_);
  full_room_->waiters().leave(for_room_);
  if (full_room_->has_place()) full_room_->waiters().wake_one();
}

void Knock::at(Locked& process, Aftermath& aftermath) {
  if (!process->gate) return void(at(process->id, nullptr, aftermath));
  catch_up_agenda(process, aftermath);
  if (const std::size_t evicted = at(process->id, process->gate->limits, aftermath)) note_litter(process, evicted);
  if (result_ == Result::must_wait) wake_if_clogged(process);
}

std::size_t Knock::at(Pid target, const std::shared_ptr<Limits>& limits, Aftermath& aftermath) {
  result_ = Result::admitted;
  if (!limits || essential_) return 0;
  limits_ = limits;
  target_ = target;
  std::size_t evicted = 0;
  full_room_ = limits->take_room(target, aftermath, evicted);
  holds_room_ = full_room_ == nullptr;
  if (holds_room_) return evicted;

  // Under the mailbox's lock, so that its closing finds this waiter.
  result_ = Result::must_wait;
  next_expiry_ = limits->next_expiry();
  for_room_.pid = for_closing_.pid = current_process()->id;
  for_room_.woken = for_closing_.woken = &woken_;
  full_room_->waiters().join(for_room_);
  limits->senders().join(for_closing_);
  return evicted;
}

// The letter is made only once it has room, so that a failure leaves the user's message as it was.
bool post_with_patience(Door& door, TimeLimit limit, const UnsentLetter& letter, CallSite site) {
  Process& self = begin_wait("send_wait");
  const Instant until = limit.deadline();
  std::unique_ptr<Knock> knock;
  for (;;) {
    auto next = std::make_unique<Knock>(letter.essential);
    {
      Aftermath aftermath;
      door.knock(*next, aftermath);
    }
    knock = std::move(next);  // Only now, so that the wake-up which the last one used is not passed on.
    if (knock->result_ == Knock::Result::admitted) break;
    // Nobody else will empty the caller's own mailbox.
    if (knock->result_ == Knock::Result::gone || knock->target_ == self.id || reached(until)) return false;
    if (knock->full_room_->has_place()) continue;
    const Atomic<bool>& woken = knock->woken_;
    wait_for_event(self, {Wait::send_wait, site, &woken, std::min(until, knock->next_expiry_)},
                   [&] { return woken.load(relaxed); });
  }

  EnvelopePtr sealed{letter.seal(letter.message)};
  Aftermath aftermath;
  aftermath.prepaid = {knock->limits_.get(), sealed.get()};
  door.post(std::move(sealed), aftermath);
  if (aftermath.prepaid.limits == nullptr) knock->holds_room_ = false;
  return true;
}

bool post_when_room(Pid to, TimeLimit limit, const UnsentLetter& letter, CallSite site) {
  PidDoor door{to};
  return post_with_patience(door, limit, letter, site);
}

}  // namespace errand::detail
