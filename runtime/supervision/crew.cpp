#include "supervision/crew.hpp"

#include <array>
#include <errand/process.hpp>
#include <errand/receive.hpp>
#include <errand/server.hpp>
#include <vector>

#include "process/describe.hpp"
#include "process/newborn.hpp"
#include "supervision/plans.hpp"
#include "supervision/reports.hpp"

namespace errand::detail {

Crew::~Crew() {
  if (running_.empty()) return;
  const Uninterruptible guard;
  insist([this] {
    std::vector<Member*> members;
    for (const auto& [pid, member] : running_) members.push_back(member);
    kill_and_await(members);
  });
}

void Crew::start(Member& member, const SpawnOptions& options, BodyPtr body, PostBox* box) {
  const ChildPlan& plan = *member.plan;
  if (auto* server = plan.kind != ChildPlan::Kind::function ? dynamic_cast<ServerBase*>(body.get()) : nullptr) {
    if (has_rule(plan, Directive::resume)) server->resume_by(plan);
    if (plan.kind == ChildPlan::Kind::pool) server->join_pool();
  }
  Newborn child{*current_process()->system, options, std::move(body), box != nullptr ? box->limits() : nullptr};
  const bool announces_itself = plan.ready_limit || plan.kind != ChildPlan::Kind::function;
  child.supervise(announces_itself ? Process::Readiness::on_call : Process::Readiness::on_first_run);
  if (box != nullptr) box->bind(child.pid());
  monitor(child.pid());
  running_.emplace(child.pid(), &member);
  member.running = true;
  member.ready = false;
  member.pid = child.start();
}

Member* Crew::find(Pid pid) const noexcept {
  const auto found = running_.find(pid);
  return found != running_.end() ? found->second : nullptr;
}

void Crew::note(const Down& down) {
  Member* const member = find(down.pid);
  if (member == nullptr || alive(down.pid)) return;
  running_.erase(down.pid);
  member->running = false;
  member->end = down.reason;
  ended_.push_back(*member);
}

void Crew::catch_up(Member& member) {
  if (member.running && !alive(member.pid)) await(std::array{&member}, never);
}

void Crew::catch_up() {
  std::vector<Member*> gone;
  for (const auto& [pid, member] : running_) {
    if (!alive(pid)) gone.push_back(member);
  }
  await(gone, never);
}

Member* Crew::take_ended() noexcept {
  if (ended_.empty()) return nullptr;
  Member& member = ended_.front();
  member.unlink();
  return &member;
}

void Crew::stop(std::span<Member* const> members, TimeLimit limit) {
  const Instant kill_at = limit.deadline();
  if (kill_at != Instant{}) {
    for (const Member* member : members) {
      if (member->running) send_exit(member->pid, Reason::shutdown());
    }
  }
  const bool in_time = await(members, kill_at);
  if (!in_time) kill_and_await(members);

  for (Member* member : members) {
    if (!member->is_linked()) continue;
    member->unlink();
    const bool killed_here = !in_time && member->end == Reason::Kind::killed;
    if (!is_abnormal(member->end) || (killed_here && kill_at == Instant{})) continue;
    report_end(role_, *member->plan, member->pid, member->end, [&] {
      return killed_here ? "it did not stop within its shutdown time" : "it was being stopped anyway";
    });
  }
}

void Crew::abandon(Member& member) {
  kill_and_await(std::array{&member});
  member.unlink();
}

// Takes Downs in the order they come, since looking for one among many would be quadratic.
bool Crew::await(std::span<Member* const> members, Instant until) {
  for (const Member* member : members) {
    while (member->running) {
      const std::optional<Down> down = receive<Down>(until);
      if (!down) return false;
      note(*down);
    }
  }
  return true;
}

void Crew::kill_and_await(std::span<Member* const> members) {
  for (const Member* member : members) {
    if (member->running) kill(member->pid);
  }
  for (unsigned reminders = 0; !await(members, next_reminder(reminders)); ++reminders) {
    std::vector<Pid> left;
    for (const Member* member : members) {
      if (member->running) left.push_back(member->pid);
    }
    report_stragglers(current_process()->system->log, describe_self(role_), left);
  }
}

}  // namespace errand::detail
