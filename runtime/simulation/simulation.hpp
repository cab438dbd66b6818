#pragma once

#include <cstdint>
#include <errand/simulate.hpp>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "process/simulator.hpp"
#include "process/system.hpp"
#include "simulation/cast.hpp"
#include "simulation/job_stacks.hpp"
#include "simulation/journal.hpp"
#include "simulation/network.hpp"
#include "simulation/saboteur.hpp"
#include "simulation/timetable.hpp"

namespace errand::detail {

// One seeded run. Its processes are those of an ordinary System, whose one worker is the calling thread. The worker
// comes back here at every wait, and the timetable says what happens next.
class Simulation final : public Simulator {
 public:
  // `live_trace` may be null.
  Simulation(std::uint64_t seed, const SimulationOptions& options, FiberPool& fibers, std::ostream* live_trace);
  ~Simulation();

  // Runs the root, and then ends the other processes. Throws as simulate() does.
  void run(BodyPtr body);
  // The last events before the root ended or the run got stuck.
  std::string trace() const { return journal_.recent(); }

  // In seams.cpp.
  Pid enrol(Process& newborn) noexcept override;
  Process* find(Pid pid) noexcept override;
  Pid real_pid_of(Pid pid) noexcept override { return cast_[cast_.serial_of(pid)].real_pid; }
  void bury(Process& process, const Reason& reason) noexcept override;
  bool carry(Process& receiver, EnvelopePtr& envelope) noexcept override;
  void land_mail_from_sender(Pid receiver) noexcept override;
  void land_all_mail(Pid receiver) noexcept override;
  void land_all_mail_from_sender() noexcept override;
  void run_job(Body& job, Reason& failure) override { job_stacks_.run(job, failure); }
  std::uint64_t random() noexcept override { return timetable_.random(); }
  Pid sender_of(const Envelope& envelope) noexcept override;
  void note_received(const MessageType& type, Pid sender) noexcept override;
  void note_timeout() noexcept override;
  void note_outcome(Pid caller, const MessageType& call, std::optional<CallError::Kind> failure) noexcept override;
  void note_dropped(Pid target, const MessageType& type, DropCause cause) noexcept override;
  void note_signal(Pid target, const Reason& reason) noexcept override;

 private:
  using Kind = Journal::Event::Kind;

  // Returns why it got stuck, if it did.
  template <class Done>
  std::optional<std::string> run_until(Done done);
  void abandon_survivors() noexcept;
  bool find_next_move();
  void list_runnable();
  void run_process(Serial serial) noexcept;
  void kill_child(Serial victim) noexcept;

  static std::string as_text(const Reason& reason) { return to_string(reason); }
  static std::string as_text(auto cause) { return (std::ostringstream{} << cause).str(); }
  template <class... Detail>
  void note(Kind kind, Serial actor, Pid other, const MessageType* type, const Detail&... detail) noexcept;

  std::uint64_t max_steps_;
  Cast cast_;
  Timetable timetable_;
  Network network_{cast_, timetable_};
  Saboteur saboteur_;
  Journal journal_;
  JobStacks job_stacks_;
  std::unique_ptr<System> system_;
  Worker& worker_;

  std::vector<Timetable::Pace> paces_;  // By serial, less one.
  std::vector<Serial> runnable_;
  Serial running_ = 0;
  std::size_t living_ = 0;
  bool recording_ = true;
  std::uint64_t steps_without_rest_ = 0;
};

template <class... Detail>
void Simulation::note(Kind kind, Serial actor, Pid other, const MessageType* type, const Detail&... detail) noexcept {
  if (!recording_ || actor == 0 || (type != nullptr && type->internal)) return;
  const auto add = [&] {
    journal_.add({kind, cast_.pid_of(actor), other, type, (std::string{} + ... + as_text(detail)), now - start});
  };
  insist(add, [] {});
}

}  // namespace errand::detail
