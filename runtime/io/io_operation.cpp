#include <errand/detail/io_operation.hpp>
#include <errand/io_done.hpp>
#include <errand/process.hpp>
#include <stdexcept>

#include "io/real_world.hpp"
#include "process/delivery.hpp"
#include "process/waits.hpp"

namespace errand::detail {
namespace {

Process& check_owner(Process& self, Pid owner) {
  if (self.id == owner) return self;
  throw std::logic_error{"errand: a PendingIo belongs to the process that started it, " + to_string(owner)};
}

}  // namespace

IoOperation::IoOperation(Delivery delivery) : delivery_(delivery) {
  const char* const token = delivery == Delivery::wait ? "use_process" : "use_mailbox";
  require_real_world(token);
  owner_ = (delivery == Delivery::wait ? begin_wait(token) : require_process(token)).id;
  if (delivery == Delivery::mailbox) add_waiting_destructor(require_process(token));
}

IoOperation::~IoOperation() {
  if (delivery_ == Delivery::mailbox) remove_waiting_destructor(owner_);
}

void IoOperation::settle() noexcept {
  const Pid owner = owner_;
  const void* const event = this;
  // A timer, since that can be taken back.
  if (delivery_ == Delivery::mailbox)
    notice_ = insist([&] { return post_after(owner, Instant{}, make_notice(IoDone{ref_})); });
  pending_.store(false, release);
  if (const Process* self = current_process(); self == nullptr || self->id != owner) notify(owner, event);
}

bool IoOperation::await(TimeLimit limit, CallSite site) {
  Process& self = check_owner(
      delivery_ == Delivery::mailbox ? begin_wait("PendingIo::get") : require_process("use_process"), owner_);
  const bool in_time = wait_for_event(self, {Wait::io, site, this, limit.deadline()}, [this] { return settled(); });
  withdraw(site);
  return in_time;
}

void IoOperation::withdraw(CallSite site) {
  if (!settled()) {
    const Uninterruptible guard;
    Process& self = check_owner(begin_wait("PendingIo::cancel"), owner_);
    limit_steps(self, ref_);
    // A request that falls between two parts of a composed operation may be lost, so it is repeated after each.
    while (!settled()) {
      if_memory_allows([this] { request_cancellation(); });
      park_unless(self, {Wait::io, site, this}, [this] { return settled(); });
    }
  }
  if (notice_) cancel_timer(std::exchange(notice_, {}));
}

}  // namespace errand::detail
