#include "supervision/post_box.hpp"

#include <algorithm>
#include <errand/links.hpp>
#include <mutex>

#include "process/current.hpp"
#include "process/dead_letters.hpp"
#include "process/delivery.hpp"
#include "process/locked.hpp"
#include "process/system.hpp"

namespace errand::detail {

PostBox::PostBox(System& system, const std::optional<Name>& name, bool keeps_unread_mail,
                 std::shared_ptr<Limits> limits)
    : system_(system),
      name_(name ? name->entry() : std::make_shared<NameEntry>()),
      limits_(std::move(limits)),
      keeps_unread_mail_(keeps_unread_mail) {}

void PostBox::reserve() {
  const std::lock_guard guard{name_->lock};
  list();
  reserved_ = true;
}

bool PostBox::bind(Pid pid) {
  Memberships membership{shared_from_this()};  // Allocated before anything changes.
  Aftermath aftermath;
  const std::lock_guard guard{name_->lock};
  Locked process{pid};
  if (!process.is_open()) return false;
  Ties& ties = process->ensure_ties();
  list();
  ties.memberships.merge(membership);
  bound_ = true;
  pid_ = pid;
  inherited_.append(waiting_);
  while (Envelope* envelope = inherited_.pop()) hand_over(process, EnvelopePtr{envelope}, aftermath);
  return true;
}

void PostBox::release() noexcept {
  std::unique_lock lock{name_->lock};
  reserved_ = false;
  unlist_if_unused();
  EnvelopeQueue mail = std::move(inherited_);
  mail.append(waiting_);
  const Pid target = pid_;
  lock.unlock();
  while (Envelope* envelope = mail.pop()) refuse(target, EnvelopePtr{envelope}, DropCause::dead, limits_.get());
  if (limits_) limits_->senders().wake_all();
}

void PostBox::unbind(Pid pid) noexcept {
  const std::lock_guard guard{name_->lock};
  if (pid != pid_) return;
  bound_ = false;
  unlist_if_unused();
}

// An incarnation that failed to start never had the chance to read what was waiting for it.
bool PostBox::is_heir_of(const Process& process) const noexcept {
  const std::lock_guard guard{name_->lock};
  return reserved_ && (keeps_unread_mail_ || process.readiness != Process::Readiness::not_awaited);
}

bool PostBox::inherit(Envelope& envelope) noexcept {
  // These concern the links, monitors and requests of the incarnation that has ended.
  const MessageType& type = *envelope.type;
  const bool is_answer = type.exchange != nullptr && !type.is_request;
  if (type.internal || &type == &message_type<Exit>() || envelope.role == Role::down || is_answer) return false;
  const std::lock_guard guard{name_->lock};
  if (reserved_) inherited_.push(envelope);
  return reserved_;
}

void PostBox::visit(NameEntry& name, Pid& target, auto at_process, auto at_box) {
  std::unique_lock lock{name.lock};
  PostBox* const box = find(name);
  if (box == nullptr) return;
  target = box->pid_;
  // Held for the box too: a pool that is finishing its jobs is unbound, but still admits what is sent to its Pid.
  Locked process{target};
  if (box->bound_ && process.is_open()) {
    lock.unlock();  // The process's lock now keeps the order.
    at_process(process);
  } else if (box->reserved_) {
    at_box(*box);
  }
}

bool PostBox::post(NameEntry& name, EnvelopePtr envelope, Aftermath& aftermath) {
  Pid target;
  bool accepted = false;
  const auto at_process = [&](Locked& process) { accepted = deliver(process, std::exchange(envelope, {}), aftermath); };
  const auto at_box = [&](PostBox& box) { accepted = box.hold(std::exchange(envelope, {}), aftermath); };
  visit(name, target, at_process, at_box);
  if (envelope) aftermath.drop(target, std::move(envelope), DropCause::dead);
  return accepted;
}

void PostBox::knock(NameEntry& name, Knock& knock, Aftermath& aftermath) {
  Pid target;
  visit(
      name, target, [&](Locked& process) { knock.at(process, aftermath); },
      [&](PostBox& box) { box.note_litter(knock.at(target, box.limits_, aftermath)); });
}

System* PostBox::system_of(NameEntry& name) {
  const std::lock_guard guard{name.lock};
  const PostBox* const box = find(name);
  return box != nullptr ? &box->system_ : nullptr;
}

bool PostBox::hold(EnvelopePtr envelope, Aftermath& aftermath) {
  std::size_t evicted = 0;
  const Ticket* const ticket = Ticket::from(*envelope);
  const bool expired = ticket != nullptr && reached(ticket->expiry());
  if (expired || (limits_ && !limits_->admit(pid_, envelope, aftermath, evicted))) {
    aftermath.drop(pid_, std::move(envelope), expired ? DropCause::expired : DropCause::full);
    return false;
  }
  waiting_.push(*envelope.release());
  note_litter(evicted);
  return true;
}

void PostBox::note_litter(std::size_t pieces) noexcept {
  if (litter_.add(pieces)) sweep_spent_tickets(waiting_, litter_);
}

std::optional<Pid> PostBox::whereis(const Name& name) {
  const std::lock_guard guard{name.entry()->lock};
  const PostBox* const box = find(*name.entry());
  return box != nullptr && box->bound_ ? std::optional{box->pid_} : std::nullopt;
}

bool PostBox::unregister(const Name& name) {
  std::shared_ptr<Membership> membership;
  const std::lock_guard guard{name.entry()->lock};
  PostBox* const box = find(*name.entry());
  if (box == nullptr || box->reserved_) return false;
  membership = box->shared_from_this();
  if (const Locked process{box->pid_}) process->ties->memberships.erase(membership);
  box->bound_ = false;
  box->unlist_if_unused();
  return true;
}

PostBox* PostBox::find(const NameEntry& name) {
  if (const System* system = current_system()) {
    const auto found = std::ranges::find(name.boxes, system, [](const PostBox* box) { return &box->system_; });
    return found != name.boxes.end() ? *found : nullptr;
  }
  PostBox* only = nullptr;
  for (PostBox* box : name.boxes) {
    if (box->system_.simulator != nullptr) continue;
    if (std::exchange(only, box) != nullptr) {
      throw NameError{"errand: several runtimes have the name \"" + name.text + "\", so a thread must use a Pid"};
    }
  }
  return only;
}

void PostBox::list() {
  if (reserved_ || bound_) return;
  if (std::ranges::any_of(name_->boxes, [&](const PostBox* box) { return &box->system_ == &system_; })) {
    throw NameError{"errand: the name \"" + name_->text + "\" is taken"};
  }
  name_->boxes.push_back(this);
}

void PostBox::unlist_if_unused() noexcept {
  auto& boxes = name_->boxes;
  if (!reserved_ && !bound_) boxes.erase(std::remove(boxes.begin(), boxes.end(), this), boxes.end());
}

}  // namespace errand::detail
