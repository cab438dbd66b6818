#include <array>
#include <errand/errand.hpp>

#include "process/newborn.hpp"
#include "process/system.hpp"
#include "scenarios.hpp"

namespace model {
namespace {

using namespace errand;
using namespace std::chrono_literals;

constexpr auto for_ever = std::chrono::hours::max();

// Stocked beforehand, so that each execution takes the same steps. A failed one may leave its pool locked.
detail::FiberPool& stocked_fibers(bool last_one_finished) {
  static detail::FiberPool* pool = nullptr;
  if (pool != nullptr && last_one_finished) return *pool;
  pool = new detail::FiberPool{&detail::Worker::run_tasks};
  std::array<detail::Fiber*, 16> fibers{};
  for (detail::Fiber*& fiber : fibers) fiber = &pool->take(detail::stack_class_of(Options{}.stack_size));
  for (detail::Fiber* fiber : fibers) pool->give_back(*fiber);
  return *pool;
}

// A runtime whose workers are the model's first threads. The last may be an outsider. There is no watchdog to make up
// for a lost wake-up, so one shows as a deadlock.
class Stage final : public Scenario, private detail::ExitObserver {
 public:
  Stage(unsigned workers, void (*script)(Stage&))
      : host_{stocked_fibers(std::exchange(finished, false))},
        system_({.workers = workers, .max_processes = 6, .log_level = LogLevel::off}, &host_) {
    script(*this);
  }

  // The workers stop once all these processes have ended, and the outsider has.
  template <class Function>
  Pid add(Function body, const SpawnOptions& options = {}) {
    detail::Newborn process{system_, options, detail::make_body(std::move(body))};
    process.observe(*this);
    ++unfinished_;
    return process.start();
  }
  detail::Poller& poller() noexcept { return system_.scheduler.poller(); }
  void set_outsider(std::function<void()> outsider) {
    outsider_ = std::move(outsider);
    ++unfinished_;
  }

  void run_thread(unsigned index) override {
    if (index < system_.options.workers) return system_.scheduler.worker(index).work();
    outsider_();
    count_down();
  }
  void finish() override { finished = true; }

 private:
  void on_exit(Pid /*pid*/, const detail::Ending& ending) noexcept override {
    check(ending.reason != Reason::Kind::error, ending.reason.what().c_str());
    count_down();
  }
  // Outside the model, so that it orders nothing.
  void count_down() {
    pause();
    const bool was_last = --unfinished_ == 0;
    resume();
    if (was_last) system_.scheduler.stop();
  }

  static inline bool finished = true;

  detail::System::Host host_;
  detail::System system_;
  std::function<void()> outsider_;
  int unfinished_ = 0;
};

struct Parcel {
  int sender;
  Data contents;
};

Parcel pack(int sender, int value) {
  const Parcel parcel{sender, {}};
  parcel.contents.set(value);
  return parcel;
}

// A process and a thread send to one that parks between messages, and that takes the second sender's first.
void inbox(Stage& stage) {
  const Pid receiver = stage.add([] {
    const Data own;  // It travels with the process from worker to worker.
    for (int count = 0; count < 4; ++count) {
      own.set(count);
      receive(when(field(&Parcel::sender, 1 - count / 2), [&](Parcel parcel) {
        check(parcel.contents.get() == own.get() % 2, "messages from one sender changed their order");
      }));
    }
  });
  const auto send_two = [receiver](int sender) {
    for (int value = 0; value < 2; ++value) send(receiver, pack(sender, value));
  };
  stage.add([=] { send_two(0); });
  stage.set_outsider([=] { send_two(1); });
}

// The message races with the process parking, and with the workers going to sleep.
void park_and_wake(Stage& stage) {
  const Pid receiver = stage.add([] { check(receive<Parcel>().contents.get() == 1, "a message came unwritten"); });
  stage.set_outsider([=] { send(receiver, pack(0, 1)); });
}

// The waker goes on without waiting, so the two that it lists can run only if it rouses the other worker.
void call_for_help(Stage& stage) {
  stage.add([] {
    detail::Bell helped;
    Scope scope;
    scope.spawn([] {});
    scope.spawn([&] { helped.ring(); });
    helped.wait();
    scope.join();
  });
}

void timeout(Stage& stage) {
  const Pid receiver = stage.add([] {
    const auto start = now();
    const std::optional<Parcel> early = receive<Parcel>(100us);
    check(early || now() - start >= 100us, "a timeout came early");
    check((early ? *early : receive<Parcel>()).contents.get() == 1, "a message came unwritten");
  });
  stage.set_outsider([=] { send(receiver, pack(0, 1)); });
}

void signals(Stage& stage) {
  const Data why;
  const Pid victim = stage.add([why] {
    try {
      check(receive<Parcel>().contents.get() == 1, "an urgent message came unwritten");
      receive<char>();
    } catch (const detail::Unwind&) {
      check(why.get() == 1, "a kill overtook what came before it");
      throw;
    }
  });
  stage.set_outsider([=] {
    send_urgent(victim, pack(0, 1));
    why.set(1);
    kill(victim);
  });
}

struct Ask {
  Parcel question;
  using reply_type = Parcel;
};

// The server has no stack between calls. One caller parks, and the other waits on a futex.
void calls(Stage& stage) {
  const Pid doubler = stage.add(server(0, [](int& answered, Call<Ask> ask) {
    ask.reply(pack(0, 2 * ask->question.contents.get()));
    if (++answered == 2) quit();
  }));
  const auto ask = [=] {
    check(call(doubler, Ask{pack(0, 4)}, for_ever).contents.get() == 8, "a reply came unwritten");
  };
  stage.add(ask);
  stage.set_outsider(ask);
}

void waiting_for_room(Stage& stage) {
  const auto take_two = [] {
    for (int value = 0; value < 2; ++value) check(receive<Parcel>().contents.get() == value, "a message was lost");
  };
  const Pid receiver = stage.add(take_two, {.capacity = 1});
  stage.add([=] {
    for (int value = 0; value < 2; ++value) check(send_wait(receiver, pack(0, value), for_ever), "no room was found");
  });
}

// Its one event sends a parcel. The bell stands for the kernel.
class Doorbell final : public detail::Reactor {
 public:
  explicit Doorbell(Pid receiver) noexcept : receiver_(receiver) {}

  void press() noexcept {
    pressed_.store(true, detail::release);
    kernel_.ring();
  }

  void poll() override {
    polls_.set(polls_.get() + 1);
    if (pressed_.exchange(false, detail::acquire)) send(receiver_, pack(0, 1));
  }
  void wait(detail::Instant until) override {
    kernel_.wait(until);
    poll();
  }
  void interrupt() noexcept override { kernel_.ring(); }

 private:
  Pid receiver_;
  Data polls_;  // Only one worker at a time may touch it.
  detail::Atomic<bool> pressed_{false};
  detail::Bell kernel_;
};

// The reactor comes while the workers go to sleep. One of them must notice its event, and then a message too.
void polling(Stage& stage) {
  const Pid receiver = stage.add([] {
    for (int count = 0; count < 2; ++count) check(receive<Parcel>().contents.get() == 1, "a message came unwritten");
  });
  stage.set_outsider([&stage, receiver] {
    static_cast<Doorbell&>(stage.poller().install([=] { return std::make_unique<Doorbell>(receiver); })).press();
    send(receiver, pack(1, 1));
  });
}

auto on(unsigned workers, void (*script)(Stage&)) {
  return [=] { return std::make_unique<Stage>(workers, script); };
}

}  // namespace

std::vector<Plan> runtime_plans() {
  const Search random{.random_executions = 10'000};
  const std::vector<Weakening> lock{{"SpinLock::try_lock", "exchange"}, {"SpinLock::unlock", "store"}};
  return {
      {"inbox", on(2, inbox), 3, {random}, lock},
      {"park and wake, one worker", on(1, park_and_wake), 2, {random, {.preemptions = 2}}, lock},
      {"park and wake, two workers", on(2, park_and_wake), 3, {random}, lock},
      {"long: park and wake, two workers", on(2, park_and_wake), 3, {{.preemptions = 1, .watches_members = false}}},
      {"call for help", on(2, call_for_help), 2, {random}},
      {"polling", on(2, polling), 3, {random}, {{"Poller::try_take", "exchange"}, {"Poller::give_back", "exchange"}}},
      {"timeout", on(2, timeout), 3, {random}},
      {"signals", on(2, signals), 3, {random}},
      {"calls", on(2, calls), 3, {random}, {{"set_while_open", "compare_exchange"}}},
      {"waiting for room",
       on(2, waiting_for_room),
       2,
       {random},
       {{"WaitList::join", "store"}, {"WaitList::wake_one", "load"}}},
  };
}

}  // namespace model
