// The tree round: random supervision trees that are crashed, killed and stopped at any moment.

#include <atomic>
#include <deque>
#include <errand/errand.hpp>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "ledger.hpp"
#include "round.hpp"

namespace stress {
namespace {

using namespace errand;
using namespace std::chrono_literals;

struct Job {
  bool poison;
};

struct Fault : std::runtime_error {
  Fault() : std::runtime_error("a planned fault") {}
};

struct TreeBooks {
  std::uint64_t seed;
  Tally starts{};
  Tally sent{};
  Tally handled{};
  Tally dropped{};
};

struct Leaf {
  Leaf(TreeBooks& all, const std::string& id, long most) : books(all), name(id), most_alive(most) {}

  TreeBooks& books;
  Name name;
  long most_alive;
  std::atomic<long> alive{0};
  std::atomic<Pid> pid{};
  std::atomic<Pid> parent{};
};

// Lives exactly as long as one incarnation, which may be slow to start, fail to, or be slow to stop.
class Incarnation {
 public:
  explicit Incarnation(Leaf& leaf)
      : leaf_(leaf), counted_(leaf.alive), dice_(leaf.books.seed, std::hash<Pid>{}(self())) {
    check(leaf.alive <= leaf.most_alive, "two incarnations of a child are alive at once");
    leaf.books.starts.add();
    leaf.pid = self();
    leaf.parent = parent();
    trap_exits(dice_.one_in(2));
    if (dice_.one_in(4)) sleep_for(dice_.short_time());
    if (dice_.one_in(60)) throw Fault{};
  }
  ~Incarnation() {
    const Uninterruptible guard;
    if (dice_.one_in(4)) sleep_for(dice_.short_time());
  }

  void handle(Job job) {
    leaf_.books.handled.add();
    if (job.poison && dice_.one_in(4)) quit();
    if (job.poison) throw Fault{};
  }
  bool ignores_exit() { return dice_.one_in(4); }

 private:
  Leaf& leaf_;
  Counted counted_;
  Dice dice_;
};

void plain_child(Leaf* leaf) {
  Incarnation incarnation{*leaf};
  ready();
  for (;;) {
    receive([&](Job job) { incarnation.handle(job); },
            [&](const Exit& exit) {
              if (!incarnation.ignores_exit()) quit(exit.reason);
            });
  }
}

class Forest {
 public:
  Forest(TreeBooks& books, std::uint64_t stream) : books_(books), dice_(books.seed, stream) {}

  void grow_and_fell() {
    const auto [owner, ref] = spawn_monitor(
        [](const SupervisorOptions& options, std::vector<ChildSpec> specs, bool trapping) {
          trap_exits(trapping);
          const Supervisor tree = supervise(options, std::move(specs));
          receive<bool>();
        },
        draw_options(), draw_children(0), dice_.one_in(2));
    for (std::size_t blows = dice_.below(60); blows > 0; --blows) strike();
    dice_.one_in(2) ? kill(owner) : void(send(owner, false));
    if (dice_.one_in(2)) strike();
    receive(when(field(&Down::ref, ref), [](const Down&) {}));

    for (const Leaf& leaf : leaves_) {
      check(leaf.alive == 0, "a child outlived its tree");
      check(!whereis(leaf.name) && !send(leaf.name, false), "a name outlived its tree");
    }
  }

 private:
  SupervisorOptions draw_options() {
    return {.strategy = static_cast<Strategy>(dice_.below(3)), .max_restarts = static_cast<int>(dice_.below(12))};
  }

  std::vector<ChildSpec> draw_children(int depth) {
    std::vector<ChildSpec> specs;
    for (std::size_t count = 1 + dice_.below(4); specs.size() < count;) {
      const std::string id = std::to_string(specs.size());
      specs.push_back(depth < 2 && dice_.one_in(3) ? supervisor(id, draw_options(), draw_children(depth + 1))
                                                   : draw_leaf(id));
      adorn(specs.back());
    }
    return specs;
  }

  ChildSpec draw_leaf(const std::string& id) {
    const std::size_t kind = dice_.below(3);
    Leaf* const leaf = &leaves_.emplace_back(books_, "leaf " + std::to_string(leaves_.size()), kind == 0 ? 3 : 1);
    const auto body =
        server([leaf] { return Incarnation{*leaf}; }, [](Incarnation& state, Job job) { state.handle(job); });
    ChildSpec spec = kind == 0   ? pool(id, leaf->name, 3, body)
                     : kind == 1 ? child(id, body).named(leaf->name)
                                 : child(id, plain_child, leaf).named(leaf->name);
    if (kind != 2 && dice_.one_in(5)) spec.on<Fault>(Directive::resume);
    return spec.shutdown(dice_.short_time());
  }

  void adorn(ChildSpec& spec) {
    const auto restart = static_cast<Restart>(dice_.one_in(2) ? 0 : dice_.below(3));
    spec.restart(restart);
    if (restart != Restart::temporary && dice_.one_in(3)) spec.backoff(50us, 400us);
    if (restart != Restart::temporary && dice_.one_in(3)) spec.keep_mailbox();
    if (restart != Restart::permanent && dice_.one_in(10)) spec.significant();
    if (dice_.one_in(2)) spec.await_ready(dice_.one_in(20) ? 200us : 1h);
    if (dice_.one_in(10)) spec.on<std::exception>(dice_.one_in(2) ? Directive::stop : Directive::escalate);
    if (dice_.one_in(10)) spec.shutdown(dice_.short_time());
  }

  void strike() {
    const Leaf& leaf = leaves_[dice_.below(leaves_.size())];
    const std::size_t draw = dice_.below(40);
    if (draw < 24) {
      books_.sent.add();
      send(leaf.name, Job{.poison = dice_.one_in(4)});
    } else if (draw < 27) {
      kill(leaf.pid);
    } else if (draw < 28) {
      kill(leaf.parent);
    } else if (draw < 32) {
      if (leaf.most_alive == 1) give_order(SupervisorRef{leaf.parent});
    } else {
      sleep_for(dice_.short_time());
    }
  }

  void give_order(const SupervisorRef& supervisor) {
    const std::string id = std::to_string(dice_.below(3));
    try {
      switch (dice_.below(4)) {
        case 0: supervisor.stop_child(id); break;
        case 1: supervisor.restart_child(id); break;
        case 2: supervisor.spawn([] { receive<Job>(); }); break;
        default: supervisor.children();
      }
    } catch (const CallError& error) {
      check(error.kind() == CallError::down, "a supervisor left an order unanswered");
    } catch (const std::invalid_argument&) {  // No such child, or it runs already.
    } catch (const StartError&) {
    }
  }

  TreeBooks& books_;
  Dice dice_;
  std::deque<Leaf> leaves_;
};

}  // namespace

long run_trees(const Round& round) {
  TreeBooks books{round.seed};
  const auto count_drop = [&](Pid, DropCause, const std::string& type) {
    if (type.ends_with("::Job")) books.dropped.add();
  };
  round.run({.on_dead_letter = count_drop}, [&] {
    for (std::uint64_t tree = 0; tree < 12; ++tree) Forest{books, tree}.grow_and_fell();
  });
  check(books.sent.total() == books.handled.total() + books.dropped.total(),
        "the jobs sent are not those handled plus those dropped");
  return books.sent.total() + books.starts.total();
}

}  // namespace stress
