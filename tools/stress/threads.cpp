// The thread round: two runtimes whose processes hog their workers, pin threads, run blocking jobs and call across,
// while an outsider dumps them all and one of the runtimes is stopped under them.

#include <errand/errand.hpp>
#include <errand/inspect.hpp>
#include <optional>
#include <sstream>
#include <thread>

#include "ledger.hpp"
#include "round.hpp"

namespace stress {
namespace {

using namespace errand;
using namespace std::chrono_literals;

struct Double {
  long value;
  using reply_type = long;
};

struct News {
  Counted counted;
};

struct Stage {
  std::uint64_t seed;
  Pid near{};  // Always answers.
  Pid far{};   // Answers until its runtime stops.
  Group audience{};
  std::atomic<long> live_objects{0};
  Tally operations{};
};

auto doubler() {
  return server(0, [](Call<Double> request) { request.reply(2 * request->value); });
}

void ask(Pid server, long value) {
  check(call(server, Double{value}, for_ever) == 2 * value, "a call got another call's reply");
}

// Only a spare thread, or another worker, can run the child while this process keeps its own.
void hog_until_child_has_run(Dice& dice) {
  std::atomic<bool> has_run{false};
  Scope scope;
  scope.spawn([&, nap = dice.short_time()] {
    sleep_for(nap);
    has_run = true;
  });
  while (!has_run) std::this_thread::sleep_for(100us);
}

// The compiler takes a thread's id for a constant, so it is asked out of sight.
[[gnu::noinline]] std::thread::id current_thread() {
  asm volatile("");
  return std::this_thread::get_id();
}

void stay_on_own_thread(Stage& stage) {
  Scope scope;
  scope.spawn({.pinned = true}, [&] {
    const std::thread::id own = current_thread();
    ask(stage.near, 1);
    sleep_for(50us);
    check(current_thread() == own, "a pinned process changed threads");
  });
  scope.join();
}

void ask_far(Stage& stage, long value) {
  try {
    ask(stage.far, value);
  } catch (const CallError& error) {
    check(error.kind() == CallError::down && !alive(stage.far), "a call across runtimes failed for no reason");
  }
}

void perform(Stage& stage, std::uint64_t stream) {
  const Counted counted{stage.live_objects};
  Dice dice{stage.seed, stream};
  for (long step = 0; step < 60; ++step, stage.operations.add()) {
    switch (dice.below(20)) {
      case 0: hog_until_child_has_run(dice); break;
      case 1: stay_on_own_thread(stage); break;
      case 2: blocking([&] { ask(stage.near, step); }); break;
      case 3: stage.audience.join(self()); break;
      case 4: stage.audience.leave(self()); break;
      case 5: send_after(stage.far, dice.short_time(), News{Counted{stage.live_objects}}); break;
      case 6:
      case 7:
        for (const Pid member : stage.audience.members()) send(member, News{Counted{stage.live_objects}});
        break;
      case 8:
      case 9: receive<News>(dice.short_time()); break;
      case 10:
      case 11:
      case 12: ask_far(stage, step); break;
      default: ask(stage.near, step);
    }
  }
}

void watch(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::ostringstream out;
    dump(out);
    check(out.str().find("\"near\"") != std::string::npos, "a dump left out a living process");
    std::this_thread::sleep_for(300us);
  }
}

}  // namespace

long run_threads(const Round& round) {
  Stage stage{round.seed};
  Dice dice{round.seed, ~std::uint64_t{0}};
  {
    const Options options{.workers = round.workers, .blocking_threads = 2, .log_level = LogLevel::off};
    Runtime near{options};
    std::optional<Runtime> far{std::in_place, options};
    stage.near = near.spawn({.label = "near"}, doubler());
    stage.far = far->spawn({.label = "far"}, doubler());
    const std::jthread outsider{watch};
    const std::jthread stopper{[&far, delay = 20 * dice.short_time()] {
      std::this_thread::sleep_for(delay);
      far.reset();
    }};
    near.run([&] {
      Scope performers;
      for (std::uint64_t stream = 1 + dice.below(6); stream > 0; --stream)
        performers.spawn(perform, std::ref(stage), stream);
      performers.join();
    });
  }
  check(stage.live_objects == 0, "a message or a process was never destroyed");
  check(stage.audience.size() == 0, "a process stayed in a group after its end");
  return stage.operations.total();
}

}  // namespace stress
