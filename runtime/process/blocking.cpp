#include <errand/blocking.hpp>
#include <errand/process.hpp>
#include <memory>

#include "process/system.hpp"
#include "process/waits.hpp"

namespace errand::detail {
namespace {

// States: queued, then withdrawn by the caller, or started and done by a pool thread. One compare-and-swap decides
// between them. The pool frees a withdrawn job and the caller any other. Reaching `done` or `withdrawn` releases, and
// the other side acquires before it reads the result or frees the job.
class BlockingJob final : public BlockingPool::Job {
 public:
  BlockingJob(Body& body, const Process& caller) noexcept : body_(body), system_(caller.system), caller_(caller.id) {}

  bool withdraw() noexcept { return leave_queue(State::withdrawn); }
  bool done() const noexcept { return state_.load(acquire) == State::done; }
  const Reason& failure() const noexcept { return failure_; }

  void run() noexcept override {
    set_system_of_thread(system_);
    if (leave_queue(State::started)) body_.run(failure_);
    set_system_of_thread(nullptr);
  }

  void finish() noexcept override {
    if (state_.load(relaxed) == State::withdrawn) return delete this;
    const Pid caller = caller_;
    const void* const event = this;
    state_.store(State::done, release);
    notify(caller, event);
  }

 private:
  enum class State { queued, withdrawn, started, done };

  bool leave_queue(State next) noexcept {
    State expected = State::queued;
    return state_.compare_exchange(expected, next, acq_rel);
  }

  Body& body_;
  System* system_;
  Pid caller_;
  Reason failure_;
  Atomic<State> state_{State::queued};
};

// The others get a turn before the caller goes on, as they would have during the job.
void run_inline(Body& body) {
  Reason failure;
  {
    const Uninterruptible guard;
    Simulator::of_thread()->run_job(body, failure);
  }
  yield();
  if (failure != Reason::Kind::normal) rethrow(failure);
}

}  // namespace

void run_blocking(BodyPtr body, CallSite site) {
  Process& self = begin_wait("blocking");
  if (is_simulated(self.id)) return run_inline(*body);
  auto job = std::make_unique<BlockingJob>(*body, self);
  self.system->blocking.submit(*job);
  const auto wait = [&] { wait_for_event(self, {Wait::blocking, site, job.get()}, [&] { return job->done(); }); };
  try {
    wait();
  } catch (...) {
    if (job->withdraw()) {
      std::ignore = job.release();
    } else {
      const Uninterruptible guard;
      wait();
    }
    throw;
  }
  if (job->failure() != Reason::Kind::normal) rethrow(job->failure());
}

}  // namespace errand::detail
