#include "supervision/pool.hpp"

#include <algorithm>
#include <climits>
#include <errand/process.hpp>
#include <errand/receive.hpp>
#include <optional>
#include <vector>

#include "process/dead_letters.hpp"
#include "process/delivery.hpp"
#include "process/notices.hpp"
#include "supervision/crew.hpp"
#include "supervision/plans.hpp"
#include "supervision/reports.hpp"
#include "supervision/restart_pacing.hpp"

namespace errand::detail {
namespace {

struct PoolWorker : Member {
  std::shared_ptr<PostBox> unread;  // Passes on a job that it never got to.
  bool listed = false;              // Among the idle.
  bool has_job = false;
};

bool wants_job(const Locked& worker) noexcept { return worker.is_open() && worker->wants_job.load(relaxed); }

// A job leaves the queue only for a worker that is idle. A worker says so whenever its mailbox runs empty, but may
// since have got a message of its own, so its flag is checked again under its lock.
class Pool {
 public:
  Pool(const SharedPlan& plan, PostBox& box)
      : plan_(*plan),
        box_(box),
        workers_(static_cast<std::size_t>(plan->pool_size)),
        idle_ends_({.max_restarts = static_cast<int>(std::min<std::ptrdiff_t>(3 * plan->pool_size, INT_MAX))}) {
    for (PoolWorker& worker : workers_) {
      worker.plan = plan;
      worker.unread = std::make_shared<PostBox>(*current_process()->system, std::nullopt, true, nullptr);
      worker.unread->reserve();
    }
  }

  ~Pool() {
    crew_.reset();
    for (const PoolWorker& worker : workers_) worker.unread->release();
    if (next_job_) refuse(self(), std::move(next_job_), DropCause::dead);
  }

  Reason run() {
    trap_exits(true);
    current_process()->warns_if_clogged = false;  // Skipping jobs is how it queues them.
    for (PoolWorker& worker : workers_) start(worker);
    while (started_ < workers_.size() && !failure_ && !stop_reason_) listen();
    if (!failure_ && !stop_reason_) {
      ready();
      dispatch();
    }
    std::vector<Member*> everyone;
    for (PoolWorker& worker : workers_) everyone.push_back(&worker);
    crew_->stop(everyone, plan_.shutdown_limit);
    return failure_ ? *failure_ : *stop_reason_;
  }

 private:
  void start(PoolWorker& worker) {
    const SpawnOptions& options = plan_.options;
    crew_->start(worker, {.label = options.label, .stack_size = options.stack_size, .pinned = options.pinned},
                 plan_.make_body(), worker.unread.get());
  }

  // `more` are clauses besides those for the pool's own messages.
  template <class... More>
  void listen(More... more) {
    receive([&](WorkerIdle idle) { list_as_idle(static_cast<PoolWorker&>(*crew_->find(idle.pid))); },
            [&](ChildReady started) {
              crew_->find(started.pid)->ready = true;
              ++started_;
            },
            [&](const Down& down) { crew_->note(down); },
            [&](const Exit& exit) {
              if (exit.from != parent() || stop_reason_) return;
              stop_reason_ = exit.reason;
              box_.unbind(self());  // From here on, jobs sent by name are refused or wait for the next pool.
              if (Simulator* simulator = Simulator::of_thread()) simulator->land_all_mail(self());
            },
            more...);
    if (Member* worker = crew_->take_ended()) replace(static_cast<PoolWorker&>(*worker));
  }

  void list_as_idle(PoolWorker& worker) {
    if (!wants_job(Locked{worker.pid})) return;  // It will say so again.
    worker.has_job = false;
    if (!std::exchange(worker.listed, true)) idle_.push_back(&worker);
  }

  // A job that has left the queue can no longer expire or be cancelled, so this is asked at the last moment.
  bool has_idle_worker() noexcept {
    while (!idle_.empty() && !wants_job(Locked{idle_.back()->pid})) {
      idle_.back()->listed = false;
      idle_.pop_back();
    }
    return !idle_.empty();
  }

  void dispatch() {
    for (bool drained = false; !failure_ && !drained;) {
      if (!has_idle_worker()) {
        listen();
      } else if (next_job_) {
        offer_next_job();
      } else {
        const auto all_idle = [&] { return idle_.size() == workers_.size(); };
        listen(when([&](const AnyMessage&) { return has_idle_worker(); },
                    [&](AnyMessage job) { next_job_ = std::move(job).release(); }),
               after(stop_reason_ && all_idle() ? Instant{} : never, [&] { drained = all_idle(); }));
      }
    }
  }

  void offer_next_job() {
    PoolWorker& worker = *idle_.back();  // Its caches are the warmest.
    idle_.pop_back();
    worker.listed = false;
    Aftermath aftermath;
    Locked process{worker.pid};
    if (!wants_job(process)) return;
    process->wants_job.store(false, relaxed);
    worker.has_job = true;
    hand_over(process, std::move(next_job_), aftermath);
  }

  // A job pays for the restart that it causes. Any other end might repeat for ever, so those are limited, and past the
  // limit are left to the pool's supervisor, like a failed start or a rule that asks for more than a restart.
  void replace(PoolWorker& worker) {
    if (std::exchange(worker.listed, false)) std::erase(idle_, &worker);
    const bool affordable = std::exchange(worker.has_job, false) || idle_ends_.allows_another(clock_now());
    const std::optional<Directive> directive = directive_for(plan_, worker.end);
    if (!worker.ready || !affordable || directive == Directive::stop || directive == Directive::escalate) {
      failure_ = worker.end;
      return;
    }
    if (is_abnormal(worker.end)) {
      report_end("pool", plan_, worker.pid, worker.end, [] { return "restarting that worker"; });
    }
    start(worker);
    current_process()->system->tally.note_restart(worker.pid, plan_.options.label);
  }

  const ChildPlan& plan_;
  PostBox& box_;
  std::vector<PoolWorker> workers_;
  std::optional<Crew> crew_{"pool"};
  std::size_t started_ = 0;
  std::vector<PoolWorker*> idle_;
  RestartLimit idle_ends_;
  EnvelopePtr next_job_;
  std::optional<Reason> stop_reason_;
  std::optional<Reason> failure_;
};

}  // namespace

void run_pool(const SharedPlan& plan, PostBox& box) { quit(Pool{plan, box}.run()); }

}  // namespace errand::detail
