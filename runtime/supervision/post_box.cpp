#include "supervision/post_box.hpp"

#include <algorithm>
#include <errand/detail/exchange.hpp>
#include <errand/links.hpp>
#include <errand/send.hpp>
#include <mutex>

#include "process/current.hpp"
#include "process/delivery.hpp"
#include "process/locked.hpp"

namespace errand {
namespace detail {

PostBox::PostBox(const System& system, const std::optional<Name>& name, bool keeps_unread_mail)
    : system_(system),
      name_(name ? name->entry() : std::make_shared<NameEntry>()),
      keeps_unread_mail_(keeps_unread_mail) {}

void PostBox::reserve() {
  const std::lock_guard guard{name_->lock};
  list();
  reserved_ = true;
}

bool PostBox::bind(Pid pid) {
  Memberships membership{shared_from_this()};  // Allocated before anything changes.
  const std::lock_guard guard{name_->lock};
  Locked process{pid};
  if (!process.is_open()) return false;
  Ties& ties = process->ensure_ties();
  list();
  ties.memberships.merge(membership);
  bound_ = true;
  pid_ = pid;
  inherited_.append(waiting_);
  while (Envelope* envelope = inherited_.pop()) {
    EnvelopePtr owned{envelope};
    deliver(process, owned);
  }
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
  while (Envelope* envelope = mail.pop()) refuse(target, EnvelopePtr{envelope});
}

void PostBox::unbind(Pid pid) noexcept {
  const std::lock_guard guard{name_->lock};
  if (pid != pid_) return;
  bound_ = false;
  unlist_if_unused();
}

bool PostBox::inherit(Envelope& envelope) noexcept {
  // Exits, Downs and Answers concern the links, monitors and requests of the incarnation that has ended.
  const bool personal = envelope.type->internal || envelope.type == &message_type<Exit>() ||
                        envelope.role == Role::down || envelope.role == Role::answer;
  if (!keeps_unread_mail_ || personal) return false;
  const std::lock_guard guard{name_->lock};
  if (reserved_) inherited_.push(envelope);
  return reserved_;
}

bool PostBox::post(const Name& name, EnvelopePtr envelope) {
  std::unique_lock lock{name.entry()->lock};
  PostBox* const box = find(*name.entry());
  const Pid target = box != nullptr ? box->pid_ : Pid{};
  if (box != nullptr && box->bound_) {
    if (Locked process{target}; process.is_open()) {
      lock.unlock();  // The process's lock now keeps the order.
      deliver(process, envelope);
      return true;
    }
  }
  if (box != nullptr && box->reserved_) {
    box->waiting_.push(*envelope.release());
    return true;
  }
  lock.unlock();
  return refuse(target, std::move(envelope));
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
  if (const Process* process = current_process()) {
    const auto found = std::ranges::find(name.boxes, process->system, [](const PostBox* box) { return &box->system_; });
    return found != name.boxes.end() ? *found : nullptr;
  }
  if (name.boxes.size() > 1) {
    throw NameError{"errand: several runtimes have the name \"" + name.text + "\", so a thread must use a Pid"};
  }
  return name.boxes.empty() ? nullptr : name.boxes.front();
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

bool post(const Name& to, Envelope* envelope) { return PostBox::post(to, EnvelopePtr{envelope}); }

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

}  // namespace detail

void register_name(const Name& name, Pid pid) {
  const detail::System* system = nullptr;
  if (const detail::Locked process{pid}) system = process->system;
  if (system == nullptr || !std::make_shared<detail::PostBox>(*system, name, false)->bind(pid)) {
    throw NameError{"errand: cannot give the name \"" + name.text() + "\" to " + to_string(pid) + ", which has ended"};
  }
}

bool unregister_name(const Name& name) { return detail::PostBox::unregister(name); }

std::optional<Pid> whereis(const Name& name) { return detail::PostBox::whereis(name); }

}  // namespace errand
