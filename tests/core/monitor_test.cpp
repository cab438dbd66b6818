#include "harness.hpp"

namespace test {
namespace {

TEST_CASE("each monitor gives its own Down, and one on an ended process gives noproc") {
  run_on_each([] {
    const auto [pid, first] = spawn_monitor(idle);
    const Ref second = monitor(pid);
    CHECK(first != second);
    kill(pid);
    CHECK(await_down(second) == Kind::killed);
    CHECK(receive<Down>().pid == pid);
    CHECK(await_down(monitor(pid)) == Kind::noproc);
    CHECK(await_down(monitor(Pid{})) == Kind::noproc);
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("demonitor also removes a queued Down, and a forwarded Down is an ordinary message") {
  run_on_each([] {
    const auto [pid, removed_early] = spawn_monitor(idle);
    const Ref removed_late = monitor(pid);
    const Ref kept = monitor(pid);
    demonitor(removed_early);
    kill(pid);
    receive(when(field(&Down::ref, kept), [](const Down& down) { send(self(), down); }));
    demonitor(removed_late);
    demonitor(kept);
    demonitor(Ref{});
    receive([](AnyMessage any) { send(self(), std::move(any)); });
    CHECK(receive<Down>(0s).value().ref == kept);
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("a monitor races an exit a million times: one Down, after everything that the target sent") {
  run_on_each([] {
    long faults = 0;
    for (long round = 0; round < scaled(1'000'000); round += 4) {
      std::array<Ref, 4> refs;
      std::array<Pid, 4> pids;
      for (Pid& pid : pids) pid = spawn([] { send(parent(), self()); });
      std::ranges::transform(pids, refs.begin(), monitor);
      for (std::size_t index = 0; index < pids.size(); ++index) {
        await_down(refs.at(index));
        faults += receive(when(pids.at(index), [](Pid) { return 0; }), after(0s, [] { return 1; }));
      }
    }
    CHECK(faults == 0);
    CHECK(mailbox_is_empty());
  });
}

TEST_CASE("a million short-lived watchers leave nothing behind") {
  run_on_each([] {
    const Pid target = spawn(idle);
    const long growth = growth_during([&] {
      for (long count = 0; count < scaled(500'000); ++count) outcome_of([&] { monitor(target); });
    });
    CHECK(alive(target));
    if (!instrumented) CHECK(growth < 1'000'000);
  });
}

TEST_CASE("the Downs of removed monitors do not pile up in a process that never receives") {
  run_on_each([] {
    send(self(), Go{});
    const long growth = growth_during([] {
      for (long count = 0; count < scaled(500'000); ++count) demonitor(monitor(Pid{}));
    });
    if (!instrumented) CHECK(growth < 1'000'000);
    CHECK(receive<Go>(0s));
    CHECK(mailbox_is_empty());
  });
}

}  // namespace
}  // namespace test
