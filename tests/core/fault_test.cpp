#include <csignal>
#include <fstream>

#include "harness.hpp"

namespace test {
namespace {

constexpr int aborted = 128 + SIGABRT;

TEST_CASE("a stack overflow aborts, naming the process and its stack_size, with either kind of guard") {
  for (const std::string kernel : {"", "old_kernel ", "lying_kernel "}) {
    CAPTURE(kernel);
    const ProgramResult result = run_program("faults " + kernel + "overflow");
    CHECK(result.status == aborted);
    CHECK_THAT(result.output,
               Contains("stack overflow in process <0.") && Contains("\"deep\": its stack_size is 65536"));
    CHECK_THAT(run_program("faults " + kernel + "overflow_in_one_frame").output, Contains("stack_size is 262144"));
    CHECK_THAT(run_program("faults " + kernel + "overflow_pinned").output, Contains("stack overflow"));
  }
}

TEST_CASE("any other segfault goes to the handler that was there before") {
  if (sanitized) return skip("sanitizers handle segfaults themselves");
  CHECK(run_program("faults write_to_null").status == 128 + SIGSEGV);
  CHECK(run_program("faults own_segv_handler write_to_null").status == 7);
}

TEST_CASE("a process that gets no stack ends with an error that names the limit, and the runtime keeps working") {
  if (sanitized) return skip("sanitizers need address space and mappings of their own");
  CHECK_THAT(run_program("faults small_address_space exhaust_stacks").output,
             Contains("error: cannot map another stack") && Contains("ulimit -v") && Contains("afterwards: normal"));
}

TEST_CASE("without guard markers, the limit on stacks is named as vm.max_map_count") {
  long max_mappings = 0;
  std::ifstream{"/proc/sys/vm/max_map_count"} >> max_mappings;
  if (sanitized || max_mappings > 1'100'000) return skip("needs no sanitizer, and a vm.max_map_count within reach");
  CHECK_THAT(run_program("faults old_kernel exhaust_stacks").output,
             Contains("error: cannot") && Contains("vm.max_map_count") && Contains("afterwards: normal"));
}

TEST_CASE("an exit that hits a destructor's wait names the process and the guard") {
  const ProgramResult result = run_program("faults wait_in_destructor");
  CHECK(result.status == aborted);
  CHECK_THAT(result.output, Contains("\"careless\"") && Contains("errand::Uninterruptible"));
}

TEST_CASE("a process that destroys its own runtime is told so") {
  CHECK_THAT(run_program("faults destroy_own_runtime").output, Contains("destroyed by one of its own processes"));
}

TEST_CASE("the default log is rate-limited, and says how much it left out") {
  const std::string output = run_program("faults flood_the_log").output;
  CHECK_THAT(output, Contains("errand error: process") && Contains("more lines were suppressed"));
  CHECK(std::ranges::count(output, '\n') < 500);
}

}  // namespace
}  // namespace test
