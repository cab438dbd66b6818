#pragma once

#include <boost/intrusive/list.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <errand/detail/child_plan.hpp>
#include <errand/links.hpp>
#include <span>

#include "supervision/post_box.hpp"

namespace errand::detail {

// One incarnation of a child, as its supervisor or pool knows it.
struct Member : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
  SharedPlan plan;
  Pid pid;  // The latest, even once it has ended.
  bool running = false;
  bool ready = false;
  Reason end;
};

// The running children of the current process. It watches them with monitors, which give exactly one Down with the
// real reason whatever a child does to its links. The members must outlive it.
class Crew {
 public:
  explicit Crew(const char* role) noexcept : role_(role) {}
  // Reached with members still running only if the process is being killed. It kills them too, and waits, so that
  // whoever restarts this process never meets one of its old children.
  ~Crew();

  // The process gets a ChildReady message once the member has started.
  void start(Member& member, const SpawnOptions& options, BodyPtr body, PostBox* box);

  // Null for a stranger.
  Member* find(Pid pid) const noexcept;
  void note(const Down& down);
  // Notes the end of one member, or of any, that is no longer alive, even if its Down is still on its way.
  void catch_up(Member& member);
  void catch_up();
  // The members whose ends have been noted but not dealt with, oldest first.
  Member* take_ended() noexcept;

  // Sends `shutdown`, kills whoever is left after `limit`, and waits. Their ends count as dealt with, and any that is
  // abnormal is reported.
  void stop(std::span<Member* const> members, TimeLimit limit);
  // Kills and waits, without a report.
  void abandon(Member& member);

 private:
  bool await(std::span<Member* const> members, Instant until);
  void kill_and_await(std::span<Member* const> members);

  const char* role_;
  boost::unordered_flat_map<Pid, Member*, std::hash<Pid>> running_;
  boost::intrusive::list<Member, boost::intrusive::constant_time_size<false>> ended_;
};

}  // namespace errand::detail
