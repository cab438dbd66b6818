#include "harness.hpp"

namespace test {
namespace {

std::string output_of(const std::string& shortage) {
  const ProgramResult result = run_program("shortages " + shortage);
  CAPTURE(shortage, result.output);
  CHECK(result.status == 0);
  return result.output;
}

constexpr const char* needs_a_limit = "needs ulimit -v, which sanitizers and emulators do not bear";

TEST_CASE("a process that uses up the memory ends with bad_alloc, and the rest go on") {
  if (instrumented) return skip(needs_a_limit);
  for (const char* way : {"send", "send_after", "send_expiring", "send_bounded", "monitor"}) {
    CHECK_THAT(output_of(way), Contains("the sender: std::bad_alloc\n") && Contains("the receiver: killed\n") &&
                                   Contains("afterwards: normal"));
  }
  CHECK_THAT(output_of("spawn"), Contains("the breeder: std::bad_alloc"));
}

TEST_CASE("with no memory left, links, monitors, scopes, supervisors and the runtime still end their processes") {
  if (instrumented) return skip(needs_a_limit);
  CHECK_THAT(output_of("ending"), Contains("ended: 2000"));
}

TEST_CASE("memory that vanishes at any moment causes no abort and no hang") {
  if (instrumented) return skip(needs_a_limit);
  CHECK_THAT(output_of("come_and_go"), Contains("afterwards: normal"));
  CHECK_THAT(output_of("thief"), Contains("bytes: 1048576"));
}

TEST_CASE("a server whose state has to wait as it ends waits for a stack, instead of ending without one") {
  if (instrumented) return skip(needs_a_limit);
  CHECK_THAT(output_of("stack"),
             Contains("while the stack is taken: waiting") && Contains("once it is free: answered"));
}

TEST_CASE("whatever gets no thread says so, and names the limits") {
  if (instrumented) return skip(needs_a_limit);
  const std::string limits = ": check ulimit -u, ulimit -v";
  CHECK_THAT(output_of("threads"), Contains("a runtime: cannot start the thread errand-worker" + limits) &&
                                       Contains("a pinned process cannot start the thread") &&
                                       Contains("a blocking job: cannot start the thread errand-blocking" + limits) &&
                                       Contains("no more can start: cannot start the thread") &&
                                       Contains("afterwards: normal"));
}

}  // namespace
}  // namespace test
