#include "supervision/pool.hpp"

#include <errand/process.hpp>
#include <errand/receive.hpp>
#include <errand/send.hpp>
#include <errand/server.hpp>
#include <optional>
#include <vector>

#include "process/delivery.hpp"
#include "process/newborn.hpp"
#include "supervision/crew.hpp"
#include "supervision/plans.hpp"
#include "supervision/reports.hpp"

namespace errand::detail {
namespace {

// A job leaves the queue only for a worker that is idle.
class Pool {
 public:
  Pool(const SharedPlan& plan, PostBox& box)
      : plan_(*plan), box_(box), workers_(static_cast<std::size_t>(plan->pool_size)) {
    for (Member& worker : workers_) worker.plan = plan;
  }

  Reason run() {
    trap_exits(true);
    for (Member& worker : workers_) start(worker);
    while (!all_idle() && !failure_ && !stop_reason_) await_worker();
    if (!failure_ && !stop_reason_) {
      ready();
      dispatch();
    }
    std::vector<Member*> everyone;
    for (Member& worker : workers_) everyone.push_back(&worker);
    crew_.stop(everyone, plan_.shutdown_limit);
    return failure_ ? *failure_ : *stop_reason_;
  }

 private:
  bool all_idle() const noexcept { return idle_.size() == workers_.size(); }

  void start(Member& worker) {
    const SpawnOptions& options = plan_.options;
    crew_.start(worker, {.label = options.label, .stack_size = options.stack_size, .pinned = options.pinned},
                plan_.make_body(), nullptr);
  }

  // `more` are clauses besides those for the pool's own messages.
  template <class... More>
  void await_worker(More... more) {
    receive([&](WorkerIdle idle) { idle_.push_back(idle.pid); },
            [&](ChildReady started) {
              crew_.find(started.pid)->ready = true;
              idle_.push_back(started.pid);
            },
            [&](const Down& down) { crew_.note(down); },
            [&](const Exit& exit) {
              if (exit.from != parent() || stop_reason_) return;
              stop_reason_ = exit.reason;
              box_.unbind(self());  // From here on, jobs sent by name are refused or wait for the next pool.
            },
            more...);
    if (Member* worker = crew_.take_ended()) replace(*worker);
  }

  void dispatch() {
    for (bool drained = false; !failure_ && !drained;) {
      if (idle_.empty()) {
        await_worker();
      } else {
        const TimeLimit patience = stop_reason_ && all_idle() ? Instant{} : never;
        await_worker([&](AnyMessage job) { assign(std::move(job)); }, after(patience, [&] { drained = true; }));
      }
    }
  }

  void assign(AnyMessage job) {
    const Pid worker = idle_.back();  // Its caches are the warmest.
    idle_.pop_back();
    send(worker, std::move(job));
    post_or_discard(worker, make_letter<PoolProbe>(PoolProbe{}));
  }

  // A worker that cannot even start would fail for ever, so that is left to the pool's supervisor, like any rule that
  // asks for more than a restart.
  void replace(Member& worker) {
    std::erase(idle_, worker.pid);
    const std::optional<Directive> directive = directive_for(plan_, worker.end);
    if (!worker.ready || directive == Directive::stop || directive == Directive::escalate) {
      failure_ = worker.end;
      return;
    }
    if (is_abnormal(worker.end))
      report_end("pool", plan_, worker.pid, worker.end, [] { return "restarting that worker"; });
    start(worker);
  }

  const ChildPlan& plan_;
  PostBox& box_;
  std::vector<Member> workers_;
  Crew crew_{"pool"};
  std::vector<Pid> idle_;
  std::optional<Reason> stop_reason_;
  std::optional<Reason> failure_;
};

}  // namespace

void run_pool(const SharedPlan& plan, PostBox& box) { quit(Pool{plan, box}.run()); }

}  // namespace errand::detail
