#pragma once

#include <errand/call_error.hpp>
#include <errand/detail/envelope.hpp>
#include <errand/pid.hpp>
#include <errand/reason.hpp>
#include <optional>

#include "support/virtual_world.hpp"

namespace errand::detail {

class Body;
class Process;

// Where a simulation meets the code that all processes run. It chooses when a message that has been accepted reaches
// the mailbox, and is told what happens. "The sender" is whichever process it is running.
class Simulator : public VirtualWorld {
 public:
  static Simulator* of_thread() noexcept { return static_cast<Simulator*>(VirtualWorld::of_thread()); }

  // A simulated Pid names a process by its birth, so that one seed gives the same pids each time.
  virtual Pid enrol(Process& newborn) noexcept = 0;
  // Null if it has ended, or is no process of this run.
  virtual Process* find(Pid pid) noexcept = 0;
  // That of the record of a living process.
  virtual Pid real_pid_of(Pid pid) noexcept = 0;
  // For a process that has closed. Its record gets its real Pid back.
  virtual void bury(Process& process, const Reason& reason) noexcept = 0;

  // Needs the receiver's lock. False, leaving the envelope, if it is to be queued at once.
  virtual bool carry(Process& receiver, EnvelopePtr& envelope) noexcept = 0;
  // See keep_order_with().
  virtual void land_mail_from_sender(Pid receiver) noexcept = 0;
  // For a mailbox that must now hold all that it has accepted.
  virtual void land_all_mail(Pid receiver) noexcept = 0;
  // For a supervised child that has started or ended. Its siblings' order would otherwise not show in their messages.
  virtual void land_all_mail_from_sender() noexcept = 0;

  // In place of the blocking pool.
  virtual void run_job(Body& job, Reason& failure) = 0;
  virtual std::uint64_t random() noexcept = 0;

  // `envelope` is as it was queued, and `type` that of the letter. Ask before it is unwrapped.
  virtual Pid sender_of(const Envelope& envelope) noexcept = 0;
  virtual void note_received(const MessageType& type, Pid sender) noexcept = 0;
  virtual void note_timeout() noexcept = 0;
  virtual void note_outcome(Pid caller, const MessageType& call, std::optional<CallError::Kind> failure) noexcept = 0;
  virtual void note_dropped(Pid target, const MessageType& type, DropCause cause) noexcept = 0;
  virtual void note_signal(Pid target, const Reason& reason) noexcept = 0;

 protected:
  ~Simulator() = default;
};

// Comes before a signal, a reply or a timer to `receiver`, which must not overtake the caller's messages. It locks the
// receiver.
inline void keep_order_with(Pid receiver) noexcept {
  if (Simulator* simulator = Simulator::of_thread()) simulator->land_mail_from_sender(receiver);
}

}  // namespace errand::detail
