// How a simulation answers the code that its processes run.

#include <mutex>

#include "simulation/simulation.hpp"

namespace errand::detail {
namespace {

bool is_alive_elsewhere(Pid pid) noexcept {
  Process* const record = real_record_of(pid);
  if (record == nullptr) return false;
  const std::lock_guard guard{record->lock};
  return record->is(pid);
}

}  // namespace

Pid Simulation::enrol(Process& newborn) noexcept {
  const Serial serial = insist([&] { return cast_.add(newborn); });
  const Timetable::Pace pace = timetable_.draw_pace();
  insist([&] { paces_.push_back(pace); });
  insist([&] { saboteur_.consider(serial); });
  ++living_;
  note(Kind::spawns, running_, cast_.pid_of(serial), nullptr);
  return cast_.pid_of(serial);
}

// Whoever finds that a process has ended, by a link, a monitor, a send or alive(), has all that it sent.
Process* Simulation::find(Pid pid) noexcept {
  const Serial serial = cast_.serial_of(pid);
  if (serial == 0) {
    if (is_alive_elsewhere(pid))
      misuse = "it used the Pid of a process outside it; make that process, or Probe, inside the body";
    return nullptr;
  }
  if (cast_[serial].record == nullptr) network_.land(serial, running_);
  return cast_[serial].record;
}

void Simulation::bury(Process& process, const Reason& reason) noexcept {
  const Serial serial = cast_.serial_of(process.id);
  note(Kind::exits, serial, {}, nullptr, reason);
  if (process.supervised) network_.land_all_from(serial);
  cast_[serial].record = nullptr;
  --living_;
  const std::lock_guard guard{process.lock};
  process.id = cast_[serial].real_pid;
}

bool Simulation::carry(Process& receiver, EnvelopePtr& envelope) noexcept {
  note(Kind::sends, running_, receiver.id, envelope->type);
  const Serial serial = cast_.serial_of(receiver.id);
  if (running_ == 0 || running_ == serial) return false;
  network_.carry(running_, serial, std::move(envelope));
  return true;
}

void Simulation::land_mail_from_sender(Pid receiver) noexcept { network_.land(running_, cast_.serial_of(receiver)); }

void Simulation::land_all_mail(Pid receiver) noexcept { network_.land_all_to(cast_.serial_of(receiver)); }

void Simulation::land_all_mail_from_sender() noexcept { network_.land_all_from(running_); }

Pid Simulation::sender_of(const Envelope& envelope) noexcept {
  const Serial sender = network_.sender_of(envelope);
  return sender != 0 ? cast_.pid_of(sender) : Pid{};
}

void Simulation::note_received(const MessageType& type, Pid sender) noexcept {
  note(Kind::receives, running_, sender, &type);
}

void Simulation::note_timeout() noexcept { note(Kind::times_out, running_, {}, nullptr); }

void Simulation::note_outcome(Pid caller, const MessageType& call, std::optional<CallError::Kind> failure) noexcept {
  if (failure && cast_.serial_of(caller) == running_) return note(Kind::gives_up, running_, {}, &call, *failure);
  failure ? note(Kind::fails_call, running_, caller, &call, *failure) : note(Kind::replies, running_, caller, &call);
}

void Simulation::note_dropped(Pid target, const MessageType& type, DropCause cause) noexcept {
  note(Kind::drops, running_, target, &type, cause);
}

void Simulation::note_signal(Pid target, const Reason& reason) noexcept {
  note(Kind::signals, running_, target, nullptr, reason);
}

}  // namespace errand::detail
