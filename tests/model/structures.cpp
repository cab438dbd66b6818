#include <array>

#include "mailbox/ticket.hpp"
#include "scenarios.hpp"
#include "scheduler/run_queue.hpp"
#include "support/futex.hpp"
#include "support/visitors.hpp"

namespace model {
namespace {

using namespace errand::detail;

struct Job final : Task {
  Job& prepared() {
    state.set(1);
    return *this;
  }
  void run() noexcept override {
    check(state.get() == 1, "a task ran twice");
    state.set(2);
  }
  void fail_to_run(const char* /*why*/) noexcept override {}

  Data state;
};

class Queueing : public Scenario {
 public:
  void finish() override {
    for (const Job& job : jobs) check(job.state.get() == 2, "a task was lost");
  }

  std::array<Job, 3> jobs;
  std::array<RunQueue, 3> queues;
};

// An owner fills the slot and both lists, and works them off while thieves steal.
class Stealing final : public Queueing {
 public:
  void run_thread(unsigned index) override {
    RunQueue& own = queues.at(index);
    if (index == 0) {
      check(own.offer_next(jobs[0].prepared()), "an empty slot refused a task");
      own.push_woken(jobs[1].prepared());
      own.push_fresh(jobs[2].prepared());
      own.demote_next();
    } else {
      own.steal_next(queues[0]);
      own.steal_listed(queues[0]);
    }
    while (Task* task = own.pop()) task->run();
  }
};

// Each task wakes the next into the slot, and hands off to it as one that parks does, while the slot is stolen.
class HandingOff final : public Queueing {
 public:
  void run_thread(unsigned index) override {
    RunQueue& own = queues.at(index);
    index == 0 ? own.offer_next(jobs[0].prepared()) : own.steal_next(queues[0]);
    for (Task* task = own.pop(); task != nullptr;) {
      task->run();
      if (task != &jobs.back())
        check(own.offer_next(std::next(static_cast<Job*>(task))->prepared()), "a slot was full");
      const std::lock_guard parking{task->lock};
      task = own.hand_off();
    }
  }
};

class Ringing final : public Scenario {
 public:
  void run_thread(unsigned index) override {
    if (index == 0) {
      why_.set(1);
      bell_.ring();
    } else {
      bell_.wait();
      check(why_.get() == 1, "the bell rang too soon");
    }
  }

 private:
  Data why_;
  Bell bell_;
};

class Leaving final : public Scenario {
 public:
  void run_thread(unsigned index) override {
    if (index == 0) {
      inside_.get();
      visit_.reset();
    } else {
      visitors_.wait_until_gone();
      inside_.set(1);
    }
  }

 private:
  Data inside_;
  Visitors visitors_;
  std::optional<Visitors::Visit> visit_{std::in_place, visitors_};
};

// A guard reads a letter, and a cancel takes it back. Whoever gets it destroys it, and the last one out the ticket.
class Revoking final : public Scenario {
 public:
  Revoking() {
    references_[0] = Ticket::make_timer(make_letter<int>(0), std::make_shared<Shell>(shell_));
    references_[1] = TicketRef{&*references_[0]};
  }

  void run_thread(unsigned index) override {
    TicketRef ticket = std::move(references_.at(index));
    if (index == 0 && ticket->begin_inspection() != nullptr) {
      check(letter_.get() == 0, "a guard read a letter that had been destroyed");
      ticket->end_inspection();
    }
    const Ticket::Remains remains = index == 0 ? ticket->empty_out() : ticket->revoke(Ticket::Fate::cancelled, false);
    if (remains.letter) letter_.set(letter_.get() + 1);
    shell_.get();
  }

  void finish() override { check(letter_.get() == 1, "a letter was lost, or had two owners"); }

 private:
  struct Shell final : Courier {
    explicit Shell(Data watched) : data(watched) {}
    ~Shell() override { data.set(1); }
    void forward(TicketRef /*ticket*/) noexcept override {}
    Data data;
  };

  Data letter_;
  Data shell_;
  std::array<TicketRef, 2> references_;
};

template <class T>
std::unique_ptr<Scenario> make() {
  return std::make_unique<T>();
}

}  // namespace

std::vector<Plan> structure_plans() {
  const Search random{.random_executions = 50'000};
  const Search exhaustive{.preemptions = 1000};
  return {
      {"run queue, one thief",
       make<Stealing>,
       2,
       {random, {.preemptions = 3}},
       {{"RunQueue::offer_next", "store"},
        {"RunQueue::take_next", "load"},
        {"SpinLock::try_lock", "exchange"},
        {"SpinLock::unlock", "store"}}},
      {"run queue, two thieves", make<Stealing>, 3, {random, {.preemptions = 1}}},
      {"hand-off, one thief",
       make<HandingOff>,
       2,
       {random, {.preemptions = 3}},
       {{"RunQueue::hand_off", "store"}, {"RunQueue::steal_next", "load"}}},
      {"hand-off, two thieves", make<HandingOff>, 3, {random, {.preemptions = 1}}},
      {"bell", make<Ringing>, 2, {exhaustive}, {{"Bell::ring", "exchange"}, {"Bell::wait", "exchange"}}},
      {"visitors", make<Leaving>, 2, {exhaustive}, {{"~Visit", "fetch_sub"}, {"wait_until_gone", "load"}}},
      {"ticket", make<Revoking>, 2, {exhaustive}, {{"change_if_live", "compare_exchange"}, {"let_go_of", "fetch_sub"}}},
  };
}

}  // namespace model
