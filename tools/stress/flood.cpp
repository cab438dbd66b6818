// The flood round: timers, cancels, deadlines and limits, aimed at receivers that stall, skip and crash. Every parcel
// must end in exactly one way: received, cancelled, or dropped for one cause.

#include <algorithm>
#include <array>
#include <atomic>
#include <errand/errand.hpp>
#include <memory>
#include <stdexcept>
#include <thread>
#include <variant>
#include <vector>

#include "ledger.hpp"
#include "round.hpp"

namespace stress {
namespace {

using namespace errand;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

enum class End { none, received, cancelled, dropped };

struct FloodBooks {
  std::atomic<long> live_objects{0};
  Tally sent{};
  Tally received{};
  Tally cancelled{};
  std::array<Tally, 4> dropped{};   // By cause, as on_drop was told.
  std::array<Tally, 4> reported{};  // As on_dead_letter was told.
};

struct Fate {
  void settle(End how) { check(end.exchange(how) == End::none, "a parcel ended twice"); }

  std::atomic<End> end{End::none};
  Clock::time_point not_before = Clock::time_point::min();
  Clock::time_point not_after = Clock::time_point::max();
};

struct Parcel {
  void on_drop(DropCause cause) const noexcept {
    fate->settle(End::dropped);
    books->dropped.at(static_cast<std::size_t>(cause)).add();
    check(cause != DropCause::expired || now() >= fate->not_after, "a parcel expired early");
  }

  FloodBooks* books;
  std::shared_ptr<Fate> fate;
  std::size_t colour;
  Counted counted;
};

struct Tick {};

struct Ask {
  using reply_type = void;
};

// `looked` is a time before the receive took it.
void accept(const Parcel& parcel, Clock::time_point looked) {
  parcel.fate->settle(End::received);
  parcel.books->received.add();
  check(now() >= parcel.fate->not_before, "a delayed parcel came early");
  check(looked < parcel.fate->not_after, "a parcel was received after it had expired");
}

void maybe_falter(Dice& dice) {
  if (dice.one_in(30)) sleep_for(dice.short_time());
  if (dice.one_in(100)) std::this_thread::sleep_for(dice.short_time());
  if (dice.one_in(300)) throw std::runtime_error{"a planned crash"};
}

void plain_receiver(std::uint64_t seed) {
  for (Dice dice{seed, std::hash<Pid>{}(self())};; maybe_falter(dice)) {
    const auto looked = now();
    const std::size_t unwanted = dice.below(6);
    receive(
        when([&](const Parcel& parcel) { return parcel.colour != unwanted; },
             [&](const Parcel& parcel) { accept(parcel, looked); }),
        [](Tick) {}, [](Call<Ask> ask) { ask.reply(); }, after(dice.short_time(), [] {}));
  }
}

// It has no clause for Tick.
auto serving_receiver(std::uint64_t seed) {
  return server(
      [seed] {
        return Dice{seed, std::hash<Pid>{}(self())};
      },
      [](Dice& dice, const Parcel& parcel) {
        accept(parcel, {});
        maybe_falter(dice);
      },
      [](Call<Ask> ask) { ask.reply(); });
}

using Target = std::variant<Pid, Name>;

class Sender {
 public:
  Sender(FloodBooks& books, const std::vector<Name>& names, Dice dice) : books_(books), names_(names), dice_(dice) {}

  void run(bool is_process) {
    for (std::size_t steps = 200 + dice_.below(800); steps > 0; --steps) {
      const Name& name = names_[dice_.below(names_.size())];
      const Target target = dice_.one_in(2) ? Target{name} : Target{whereis(name).value_or(Pid{})};
      std::visit([&](const auto& to) { step(to, is_process); }, target);
      if (is_process && dice_.one_in(20)) sleep_for(dice_.short_time());
    }
    ticks_.cancel();
  }

 private:
  void step(const auto& to, bool is_process) {
    const auto fate = std::make_shared<Fate>();
    const auto parcel = [&] {
      books_.sent.add();
      return Parcel{&books_, fate, dice_.below(3), Counted{books_.live_objects}};
    };
    const std::size_t draw = dice_.below(100);
    if (draw < 30) {
      send(to, parcel());
    } else if (draw < 33) {
      send_urgent(to, parcel());
    } else if (draw < 48) {
      fate->not_after = now() + dice_.short_time();
      send_expiring(to, fate->not_after, parcel());
    } else if (draw < 70) {
      fate->not_before = now() + (dice_.one_in(10) ? 1h : dice_.short_time());
      timers_.emplace_back(send_after(to, fate->not_before, parcel()), fate);
    } else if (draw < 85) {
      cancel_one();
    } else if (draw < 87) {
      std::exchange(ticks_, send_every(to, 20us + dice_.short_time(), Tick{})).cancel();
    } else if (draw < 93 || !is_process) {
      std::ignore = request(to, Ask{}, dice_.short_time());
    } else {
      send_patiently(to, parcel());
    }
  }

  void cancel_one() {
    if (timers_.empty()) return;
    const auto& [timer, fate] = timers_[timers_.size() - 1 - dice_.below(std::min<std::size_t>(timers_.size(), 8))];
    if (!timer.cancel()) return;
    fate->settle(End::cancelled);
    books_.cancelled.add();
  }

  // Some of these have no time limit, so a lost wake-up hangs the round.
  void send_patiently(const auto& to, Parcel parcel) {
    const bool drains = std::is_same_v<decltype(to), const Name&> && dice_.one_in(2);
    if (send_wait(to, std::move(parcel), drains ? TimeLimit{1h} : TimeLimit{dice_.short_time()})) return;
    check(parcel.fate != nullptr, "a failed send_wait moved its message");  // NOLINT(bugprone-use-after-move)
    books_.sent.add(-1);
  }

  FloodBooks& books_;
  const std::vector<Name>& names_;
  Dice dice_;
  std::vector<std::pair<Timer, std::shared_ptr<Fate>>> timers_;
  Timer ticks_;
};

ChildSpec draw_receiver(const Name& name, const Quota& quota, Dice& dice, std::uint64_t seed) {
  SpawnOptions options{.overflow = static_cast<Overflow>(dice.one_in(8) ? 2 : dice.below(2))};
  if (!dice.one_in(4)) options.capacity = 1 + dice.below(20);
  if (dice.one_in(2)) options.quota = quota;
  const std::size_t kind = dice.below(3);
  ChildSpec spec = kind == 0   ? pool(name.text(), name, 2, serving_receiver(seed))
                   : kind == 1 ? child(name.text(), serving_receiver(seed)).named(name)
                               : child(name.text(), plain_receiver, seed).named(name);
  if (dice.one_in(2)) spec.keep_mailbox();
  return spec.options(options).backoff(20us, 300us);
}

}  // namespace

long run_flood(const Round& round) {
  FloodBooks books;
  Dice dice{round.seed, 77};
  const Quota quota{1 + dice.below(30)};
  const auto count_drop = [&](Pid, DropCause cause, const std::string& type) {
    if (type.ends_with("::Parcel")) books.reported.at(static_cast<std::size_t>(cause)).add();
  };
  round.run({.on_dead_letter = count_drop}, [&] {
    std::vector<Name> names;
    std::vector<ChildSpec> specs;
    for (std::size_t count = 1 + dice.below(4); names.size() < count;) {
      specs.push_back(draw_receiver(names.emplace_back(std::to_string(names.size())), quota, dice, round.seed));
    }
    const Supervisor tree = supervise({}, specs);
    Scope senders;
    for (std::uint64_t stream = 0; stream < 4; ++stream) {
      senders.spawn([&, stream] { Sender{books, names, {round.seed, stream}}.run(true); });
    }
    blocking([&] { Sender{books, names, {round.seed, 4}}.run(false); });
    senders.join();
  });

  long ended = books.received.total() + books.cancelled.total();
  for (std::size_t cause = 0; cause < books.dropped.size(); ++cause) {
    check(books.dropped.at(cause).total() == books.reported.at(cause).total(), "on_drop and on_dead_letter disagree");
    ended += books.dropped.at(cause).total();
  }
  check(books.sent.total() == ended, "the parcels sent are not those received, cancelled and dropped");
  check(books.live_objects == 0, "a parcel was never destroyed");
  check(quota.used() == 0, "room in a quota was never given back");
  return books.sent.total();
}

}  // namespace stress
