#include <map>
#include <random>
#include <sstream>

#include "harness.hpp"

namespace test {
namespace {

// The causes in data/record.erl. Each returns once its signal has been sent.
void provoke(const std::string& cause, const Reason& reason) {
  const Pid target = self();
  const auto run_to_end = [](bool linked, bool unlink_again, const std::function<void()>& act) {
    const auto [pid, ref] = spawn_monitor([act] {
      receive<Go>();
      act();
    });
    if (linked) link(pid);
    if (unlink_again) unlink(pid);
    send(pid, Go{});
    await_down(ref);
    return pid;
  };
  const std::map<std::string, std::function<void()>> causes{
      {"linked_exit", [&] { run_to_end(true, false, [=] { quit(reason); }); }},
      {"unlinked_exit", [&] { run_to_end(true, true, [=] { quit(reason); }); }},
      {"send_exit", [&] { run_to_end(false, false, [=] { send_exit(target, reason); }); }},
      {"send_exit_self", [&] { send_exit(target, reason); }},
      {"linked_killed", [&] { run_to_end(true, false, [] { kill(self()); }); }},
      {"kill", [&] { run_to_end(false, false, [=] { kill(target); }); }},
      {"link_dead", [&] { link(run_to_end(false, false, [] {})); }},
  };
  causes.at(cause)();
}

std::string name_of(const Reason& reason) { return (std::ostringstream{} << reason.kind()).str(); }

TEST_CASE("exit signals do what they do in Erlang/OTP") {
  const std::map<std::string, Reason> reasons{
      {"normal", Reason::normal()}, {"shutdown", Reason::shutdown()}, {"error", Reason::error("error")}, {"none", {}}};
  run_on_each([&] {
    std::istringstream table{read_test_file("data/otp_signals.txt")};
    int rows = 0;
    for (std::string mode, cause, reason, arrow, expected;
         table >> mode >> cause >> reason >> arrow >> std::ws && std::getline(table, expected); ++rows) {
      CAPTURE(mode, cause, reason);
      const Reason end = outcome_of([&] {
        trap_exits(mode == "trapping");
        provoke(cause, reasons.at(reason));
        const auto exit = receive<Exit>(0s);
        send(parent(), exit ? "gets " + name_of(exit->reason) : "nothing");
      });
      CHECK(receive<std::string>(0s).value_or("dies " + name_of(end)) == expected);
    }
    CHECK(rows == 30);
  });
}

TEST_CASE("a Reason tells its kind, text and exception") {
  CHECK(Reason{} == Kind::normal);
  CHECK(Reason::shutdown("tired") == Reason::shutdown());
  CHECK(Reason::error("a") == Reason::error("a"));
  CHECK(Reason::error("a") != Reason::error("b"));
  CHECK(Kind::error == Reason::error("a"));
  CHECK(Reason::killed().what() == "killed");
  CHECK_FALSE(Reason::error("a").exception());
  run_on_each([] {
    const Reason thrown = outcome_of([] { throw std::out_of_range{"far"}; });
    CHECK(thrown.what() == "far");
    CHECK(to_string(thrown) == "error: std::out_of_range: far");
    CHECK_THROWS_AS(std::rethrow_exception(thrown.exception()), std::out_of_range);
    CHECK(to_string(outcome_of([] { throw 5; })) == "error: int: not a std::exception");
  });
}

TEST_CASE("a link works both ways, is made once, and names who ended") {
  simulate_each([] {
    CHECK_FALSE(trap_exits(true));
    const auto [pid, ref] = spawn_monitor([] {
      link(parent());
      receive<Go>();
    });
    link(pid);
    link(pid);
    link(self());
    send(pid, Go{});
    await_down(ref);
    CHECK(receive<Exit>(0s).value().from == pid);
    CHECK(mailbox_is_empty());

    outcome_of([] {
      send(parent(), spawn_link(idle));
      receive<Go>(1ms);
      quit(Reason::shutdown());
    });
    const Pid child = receive<Pid>();
    sleep_for(1ns);
    CHECK_FALSE(alive(child));
  });
}

TEST_CASE("a signal keeps its place among the sender's messages") {
  run_on_each([] {
    trap_exits(true);
    for (long round = 0; round < scaled(5'000); ++round) {
      spawn([] {
        send(parent(), 1);
        send_exit(parent(), Reason::shutdown());
        send(parent(), 2);
      });
      REQUIRE(receive<AnyMessage>().type_name() == "int");
      REQUIRE(receive<AnyMessage>().type_name() == "errand::Exit");
      REQUIRE(receive<int>() == 2);

      const auto [victim, ref] = spawn_monitor([] { send(parent(), receive<Go>()); });
      if (round % 2 == 0) yield();
      send_exit(victim, Reason::shutdown());
      send(victim, Go{});
      await_down(ref);
      REQUIRE(mailbox_is_empty());
    }
  });
}

TEST_CASE("unlink takes back that link's exit, and only that one") {
  const auto fail_linked = [](const char* why) {
    const Uninterruptible guard;
    const auto [pid, ref] = spawn_monitor([why] {
      link(parent());
      quit(Reason::error(why));
    });
    await_down(ref);
    return pid;
  };
  run_on_each([&] {
    CHECK(outcome_of([&] { unlink(fail_linked("only")); }) == Kind::normal);
    CHECK(outcome_of([&] {
            const Pid first = fail_linked("first");
            fail_linked("second");
            fail_linked("third");
            kill(self());
            unlink(first);
          }).what() == "second");
  });
}

TEST_CASE("both ends link and unlink at random, and end up agreeing") {
  run_on_each([] {
    for (long round = 0; round < scaled(5'000); ++round) {
      const auto toggle = [](Pid other, long seed) {
        for (std::minstd_rand random(static_cast<unsigned>(seed + 1)); random() % 16 != 0;) {
          random() % 2 == 0 ? link(other) : unlink(other);
        }
      };
      trap_exits(true);
      const auto [pid, ref] = spawn_monitor([&] {
        toggle(parent(), 2 * round);
        send(parent(), Ready{});
        receive<Go>();
        // A link that only the parent still knew of would not bring this exit to it.
        if (receive<bool>()) link(parent());
        quit(Reason::error("over"));
      });
      toggle(pid, 2 * round + 1);
      receive<Ready>();
      const int last_word = static_cast<int>(round % 3);
      last_word == 0 ? link(pid) : unlink(pid);
      send(pid, Go{});
      send(pid, last_word == 2);
      await_down(ref);
      REQUIRE(receive<Exit>(0s).has_value() == (last_word != 1));
      REQUIRE(mailbox_is_empty());
    }
  });
}

TEST_CASE("after unlink returns, that link cannot end the caller") {
  run_on_each([] {
    CHECK(outcome_of([] {
            for (long round = 0; round < scaled(100'000); ++round) {
              const Pid child = spawn_link([] { quit(Reason::shutdown()); });
              for (const auto end = now() + round % 8 * 1us; now() < end;) {
              }
              unlink(child);
              yield();
            }
          }) == Kind::normal);
  });
}

TEST_CASE("a chain of 100,000 linked processes dies from one end") {
  static void (*const extend)(Pid, long) = [](Pid root, long left) {
    if (left > 1) {
      spawn_link(extend, root, left - 1);
    } else {
      send(root, self());
    }
    idle();
  };
  const bool many_stacks = run_program("faults has_guard_markers").status == 0;
  run_on_each([&] {
    const Ref first = spawn_monitor(extend, self(), scaled(many_stacks ? 100'000 : 20'000)).ref;
    send_exit(receive<Pid>(), Reason::error("domino"));
    CHECK(await_down(first).what() == "domino");
  });
}

}  // namespace
}  // namespace test
