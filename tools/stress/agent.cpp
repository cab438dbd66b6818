#include <algorithm>
#include <memory>
#include <stdexcept>
#include <vector>

#include "mesh.hpp"

namespace stress {
namespace {

using namespace errand;
using namespace std::chrono_literals;

enum class Verdict { unknown, handled, declared_untaken };

struct Question {
  long value;
  std::shared_ptr<std::atomic<Verdict>> verdict;
  Counted counted;
  using reply_type = long;
};

struct Crash : std::runtime_error {
  explicit Crash(std::size_t by) : std::runtime_error("a planned crash"), thrower(by) {}
  std::size_t thrower;
};

class Agent {
 public:
  Agent(Mesh& mesh, std::size_t index) : mesh_(mesh), index_(index), dice_(mesh.round.seed, index) {}

  void live() {
    trap_exits(dice_.one_in(2));
    for (std::size_t steps = dice_.below(300); steps > 0; --steps) {
      step();
      mesh_.operations.add();
    }
    while (!monitors_.empty()) settle_monitor();
    while (!questions_.empty()) receive([&](Answer<Question> answer) { take_answer(answer); });
    if (dice_.one_in(8)) throw Crash{index_};
    if (dice_.one_in(8)) quit(Reason::shutdown());
  }

 private:
  struct Asked {
    long value;
    std::shared_ptr<std::atomic<Verdict>> verdict;
  };

  void step() {
    const std::size_t draw = dice_.below(200);
    if (draw < 80) return send_note();
    if (draw < 140) return receive_something(static_cast<unsigned>(dice_.below(16)));
    if (draw < 150) return ask();
    if (draw < 160) return check(call(mesh_.echo, Echo{7}, for_ever) == 7, "the echo server gave a wrong reply");
    if (draw < 168) return watch();
    if (draw < 172) return drop_monitor();
    if (draw < 176) return link(pid_of(pick()));
    if (draw < 184) return unlink(pid_of(pick()));
    if (draw < 186) return spawn_agent();
    if (draw < 188) return wait_inside_a_handler();
    if (draw < 190) return run_scope();
    if (draw < 191) return check(blocking([&] { return index_; }) == index_, "a blocking job gave a wrong result");
    if (draw < 199) return yield();
    dice_.one_in(2) ? kill(pid_of(pick())) : send_exit(pid_of(pick()), Reason::error("a planned exit"));
  }

  // One of the most recent agents, which are the likeliest to be alive.
  std::size_t pick() {
    const std::size_t newest = std::min(mesh_.enrolled.load(std::memory_order_relaxed), mesh_.agents.size());
    return newest - 1 - dice_.below(std::min<std::size_t>(newest, 30));
  }
  Pid pid_of(std::size_t agent) const { return mesh_.agents[agent].pid; }

  void send_note() {
    const std::size_t receiver = pick();
    const Pid to = pid_of(receiver);
    if (!to) return;
    const auto stream = static_cast<Stream>(dice_.one_in(20) ? std::size_t{urgent} : dice_.below(urgent));
    StreamCounts& sent = mesh_.agents[index_].sent[receiver];
    const StreamCounts earlier = sent;
    ++sent[stream];
    mesh_.notes_sent.add();
    if (stream == urgent) {
      send_urgent(to, Note<2>{index_, stream, earlier, Counted{mesh_.live_objects}});
    } else if (stream < right_red) {
      send(to, Note<0>{index_, stream, earlier, Counted{mesh_.live_objects}});
    } else {
      send(to, Note<1>{index_, stream, earlier, Counted{mesh_.live_objects}});
    }
  }

  // `wanted` has a bit for each ordinary stream that the receive would have taken.
  template <int Type>
  void take_note(const Note<Type>& note, unsigned wanted) {
    mesh_.notes_received.add();
    StreamCounts& got = received_[note.sender];
    check(got[note.stream] == note.earlier[note.stream], "a note was lost, duplicated or overtaken");
    for (unsigned stream = 0; stream < stream_count && note.stream != urgent; ++stream) {
      const bool eligible = stream == urgent || (wanted >> stream & 1U) != 0;
      check(!eligible || got[stream] >= note.earlier[stream], "a receive passed over an older match");
    }
    ++got[note.stream];
  }

  void receive_something(unsigned wanted) {
    const auto is_wanted = [&](Stream stream) { return (wanted >> stream & 1U) != 0; };
    const auto timeout = dice_.short_time();
    const auto start = now();
    receive(
        when(fields(_, is_wanted, _, _), [&](const Note<0>& note) { take_note(note, wanted); }),
        when(field(&Note<1>::stream, is_wanted), [&](const Note<1>& note) { take_note(note, wanted); }),
        [&](const Note<2>& note) { take_note(note, wanted); },
        [&](Call<Question> question) { serve(std::move(question)); },
        [&](Answer<Question> answer) { take_answer(answer); }, [&](const Down& down) { take_down(down); },
        [](const Exit&) {}, after(timeout, [&] { check(now() - start >= timeout, "a timeout fired early"); }));
  }

  void ask() {
    const Asked asked{static_cast<long>(dice_.below(1000)), std::make_shared<std::atomic<Verdict>>()};
    Question question{asked.value, asked.verdict, Counted{mesh_.live_objects}};
    if (dice_.one_in(2)) {
      questions_.emplace(send_request(pid_of(pick()), std::move(question), dice_.short_time()), asked);
    } else {
      check_outcome(asked, [&] { return call(pid_of(pick()), std::move(question), dice_.short_time()); });
    }
  }

  void take_answer(Answer<Question>& answer) {
    const auto entry = questions_.extract(answer.ref);
    check(!entry.empty(), "a request was answered twice");
    check_outcome(entry.mapped(), [&] { return answer.get(); });
  }

  static void check_outcome(const Asked& asked, auto get_reply) {
    try {
      check(get_reply() == -asked.value, "a call got another call's reply");
    } catch (const CallError& error) {
      if (error.taken()) return;
      check(asked.verdict->exchange(Verdict::declared_untaken) == Verdict::unknown, "taken() denied a handled request");
    }
  }

  void serve(Call<Question> question) {
    check(question->verdict->exchange(Verdict::handled) == Verdict::unknown, "an untaken request was handed out");
    switch (dice_.below(8)) {
      case 0: question.fail(Reason::error("not now")); break;
      case 1: break;
      case 2: kept_.push_back(std::move(question)); break;
      default: question.reply(-question->value);
    }
    if (kept_.size() < 3) return;
    for (const Call<Question>& kept : kept_) kept.reply(-kept->value);
    kept_.clear();
  }

  void watch() {
    const std::size_t target = pick();
    if (const Pid pid = pid_of(target); pid && target != index_) monitors_.emplace(monitor(pid), target);
  }

  void drop_monitor() {
    if (!monitors_.empty()) demonitor(monitors_.extract(monitors_.begin()).key());
  }

  // Waits without a timeout, so a Down that never comes hangs the round.
  void settle_monitor() {
    if (!dice_.one_in(6)) return drop_monitor();
    const auto [ref, target] = *monitors_.begin();
    kill(pid_of(target));
    receive(when(fields(ref, _, _), [&](const Down& down) { take_down(down); }));
  }

  void take_down(const Down& down) {
    const auto entry = monitors_.extract(down.ref);
    check(!entry.empty(), "a monitor fired twice, or after demonitor");
    const std::size_t target = entry.mapped();
    check(down.pid == pid_of(target) && !alive(down.pid), "a Down came for a live process");

    const auto take = [&](const auto& note) { take_note(note, 0b1111); };
    for (bool more = true; more;) {
      receive(when(fields(target, _, _, _), [&](const Note<0>& note) { take(note); }),
              when(fields(target, _, _, _), [&](const Note<1>& note) { take(note); }),
              when(fields(target, _, _, _), [&](const Note<2>& note) { take(note); }),
              after(0s, [&] { more = false; }));
    }
    const auto& sent = mesh_.agents[target].sent;
    const auto to_me = sent.find(index_);
    check(received_[target] == (to_me != sent.end() ? to_me->second : StreamCounts{}), "a Down overtook a note");
  }

  void spawn_agent() {
    const std::size_t index = mesh_.enrol();
    if (index >= mesh_.agents.size()) return;
    const SpawnOptions options{.stack_size = dice_.one_in(4) ? std::size_t{128} << 10 : 0, .pinned = dice_.one_in(10)};
    try {
      dice_.one_in(2) ? spawn(options, run_agent, std::ref(mesh_), index, Counted{mesh_.live_objects})
                      : spawn_link(options, run_agent, std::ref(mesh_), index, Counted{mesh_.live_objects});
    } catch (const SpawnError&) {
      // The round runs close to max_processes on purpose.
    }
  }

  void wait_inside_a_handler() {
    try {
      throw Crash{index_};
    } catch (const Crash&) {
      sleep_for(dice_.short_time());
      try {
        throw;
      } catch (const Crash& again) {
        check(again.thrower == index_, "a process rethrew another's exception");
      }
    }
  }

  void run_scope() {
    const bool one_fails = dice_.one_in(3);
    std::atomic<long> children{0};
    try {
      Scope scope;
      for (int child = 0; child < 3; ++child) {
        scope.spawn([&, child, nap = dice_.short_time()] {
          const Counted counted{children};
          sleep_for(nap);
          if (one_fails && child == 0) throw Crash{index_};
        });
      }
      scope.join();
      check(!one_fails, "join passed over a failure");
    } catch (const Crash&) {
      check(one_fails, "join made up a failure");
    } catch (const SpawnError&) {
    } catch (const ExitError&) {  // The runtime is stopping, and killed a child first.
    }
    check(children == 0, "a child outlived its scope");
  }

  Mesh& mesh_;
  std::size_t index_;
  Dice dice_;
  std::map<std::size_t, StreamCounts> received_;  // By sender.
  std::map<Ref, std::size_t> monitors_;
  std::map<Ref, Asked> questions_;
  std::vector<Call<Question>> kept_;
};

}  // namespace

void run_agent(Mesh& mesh, std::size_t index, Counted /*counted*/) {
  mesh.agents[index].stack = __builtin_frame_address(0);
  mesh.agents[index].pid = self();
  Agent{mesh, index}.live();
}

}  // namespace stress
