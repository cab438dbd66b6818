#pragma once

#include <errand/call.hpp>
#include <errand/restart.hpp>
#include <optional>
#include <random>
#include <vector>

#include "supervision/children.hpp"
#include "supervision/crew.hpp"
#include "supervision/orders.hpp"
#include "supervision/restart_pacing.hpp"

namespace errand::detail {

// The body of the supervisor at the top of a tree.
void run_top_supervisor(const SupervisorOptions& options, const std::vector<SharedPlan>& plans);

// The state of a supervisor's process. It is sequential code: it starts and stops one child at a time, and takes
// orders only in between. A request to stop is heard even while it waits for a child to start.
class Supervision {
 public:
  // `lent` holds the addresses of the plans, if a supervisor above owns them.
  Supervision(const SupervisorOptions& options, const std::vector<SharedPlan>& plans, Addresses* lent);

  // Throws StartError, after stopping those that had started. False if it was told to stop meanwhile.
  bool start_all();
  // Returns the reason to end with, once all the children have been stopped.
  Reason run();

 private:
  // Starting and stopping: supervision.cpp.
  std::optional<Reason> start(Child& child, BodyPtr body = nullptr);
  void launch(Child& child, BodyPtr body);
  void stop_from(Children::List::iterator first);
  void stop_for_good(Child& child);
  void shut_down();
  bool work_off();
  bool do_due_work();
  template <class... More>
  void listen(More... more);

  // Deciding what follows an end: restarts.cpp.
  void on_end(Child& child, const Reason& reason, bool while_starting);
  void retire(Child& child, const Reason& reason, const char* why);
  void restart_with_siblings(Child& child, Instant due);

  // Orders: orders.cpp.
  void obey(Call<Order> order);
  Order::Result carry_out(Order& order);
  Pid add_and_start(const SharedPlan& plan, BodyPtr body);
  Pid restart_on_order(Child& child);
  std::vector<ChildInfo> list();

  SupervisorOptions options_;
  RestartLimit limit_;
  std::minstd_rand random_;
  std::optional<Reason> end_;
  // Kept, so that they fail as `down` once the supervisor has ended.
  std::vector<Call<StopTree>> stoppers_;
  std::optional<Call<Order>> last_order_;
  Children children_;
  Crew crew_{"supervisor"};
};

}  // namespace errand::detail
