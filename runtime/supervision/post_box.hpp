#pragma once

#include <errand/name.hpp>
#include <memory>
#include <optional>

#include "process/process.hpp"
#include "process/send_wait.hpp"
#include "supervision/name_entry.hpp"

namespace errand::detail {

// One runtime's binding of a name, and where mail waits between a supervised child's incarnations.
//
// A box may be bound to a process, reserved by a supervisor, or both; it is listed in its name while it is either.
// Mail goes to the process while that is open, and otherwise waits if the box is reserved. Everything is under the
// name's lock, which is taken before a process's. Binding hands over the waiting mail under that lock, so a sender's
// messages keep their order across a restart.
class PostBox final : public Membership, public std::enable_shared_from_this<PostBox> {
 public:
  // Without a name, the box only passes unread mail on.
  PostBox(System& system, const std::optional<Name>& name, bool keeps_unread_mail, std::shared_ptr<Limits> limits);

  const std::shared_ptr<Limits>& limits() const noexcept { return limits_; }

  // These two throw NameError if another box has the name. bind() is false if the process has ended.
  void reserve();
  bool bind(Pid pid);
  // Drops the waiting mail. A process that is bound stays so.
  void release() noexcept;
  void unbind(Pid pid) noexcept;

  bool is_heir_of(const Process& process) const noexcept override;
  bool inherit(Envelope& envelope) noexcept override;
  void on_closing(Pid pid) noexcept override { unbind(pid); }
  std::string_view name() const noexcept override { return name_->text; }

  // For the current runtime's box.
  static bool post(NameEntry& name, EnvelopePtr envelope, Aftermath& aftermath);
  static void knock(NameEntry& name, Knock& knock, Aftermath& aftermath);
  // The caller must keep the runtime from stopping.
  static System* system_of(NameEntry& name);
  static std::optional<Pid> whereis(const Name& name);
  static bool unregister(const Name& name);

 private:
  static PostBox* find(const NameEntry& name);
  // Calls one of the two, under the lock that admits mail; or neither, if there is nowhere for mail to go.
  static void visit(NameEntry& name, Pid& target, auto at_process, auto at_box);
  bool hold(EnvelopePtr envelope, Aftermath& aftermath);
  void note_litter(std::size_t pieces) noexcept;
  void list();
  void unlist_if_unused() noexcept;

  System& system_;
  std::shared_ptr<NameEntry> name_;
  std::shared_ptr<Limits> limits_;
  Litter litter_;
  bool keeps_unread_mail_;
  bool reserved_ = false;
  bool bound_ = false;
  Pid pid_;  // The latest, even once unbound.
  EnvelopeQueue inherited_;
  EnvelopeQueue waiting_;
};

}  // namespace errand::detail
