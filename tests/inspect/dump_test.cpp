#include <errand/inspect.hpp>
#include <errand/testing.hpp>
#include <sstream>

#include "harness.hpp"

namespace test {
namespace {

std::string dumped() {
  std::ostringstream out;
  dump(out);
  return out.str();
}

TEST_CASE("dump prints each process under its parent, with its wait and its mail") {
  simulate(1, [] {
    const Supervisor tree = supervise({.label = "top"}, {child("leaf", [] { receive<Go>(); })});
    const Pid leaf = *tree.children().at(0).pid;
    send(leaf, 1), send_urgent(leaf, 2), send_after(leaf, 1h, 3);
    sleep_for(1s);
    CHECK_THAT(dumped(), Contains("\"root\", which is computing") &&
                             Contains("\n  process <sim.2> \"top\", which waits") &&
                             Contains("\n    process <sim.3> \"leaf\", which waits in receive at ") &&
                             Contains(" for test::Go; queued: 2 int\n"));
  });
}

TEST_CASE("a thread's dump covers every runtime, and a process's only its own") {
  Runtime one;
  Runtime other;
  one.spawn({.label = "in one"}, idle);
  other.spawn({.label = "in other"}, idle);
  CHECK_THAT(dumped(), Contains("in one") && Contains("in other"));
  CHECK_THAT(one.run(dumped), Contains("in one") && !Contains("in other"));
}

void chain(long links, Pid root) {
  links == 0 ? void(send(root, Ready{})) : void(spawn(chain, links - 1, root));
  idle();
}

TEST_CASE("a dump grows no faster than its processes, however deep the tree or full the mailbox") {
  simulate(1, [] {
    const long links = scaled(10'000);
    const Pid first = spawn(chain, links, self());
    for (int count = 0; count < 20'000; ++count) send(first, count);
    receive<Ready>();
    sleep_for(1s);
    const std::string text = dumped();
    CHECK(std::ranges::count(text, '\n') == links + 3);
    CHECK(static_cast<long>(text.size()) < 500 * links);
    CHECK_THAT(text, Contains("queued: 10000 int, 10000 not itemised"));
  });
}

}  // namespace
}  // namespace test
