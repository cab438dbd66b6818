#include <csignal>
#include <fstream>

#include "harness.hpp"

namespace test {
namespace {

constexpr int aborted = 128 + SIGABRT;

TEST_CASE("a stack overflow aborts, naming the process and its stack_size, with either kind of guard") {
  for (const std::string kernel : {"", "old_kernel ", "lying_kernel "}) {
    if (emulated && !kernel.empty()) break;  // qemu has no seccomp.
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
  CHECK(run_program("faults one_shot_segv_handler write_to_null").status == 128 + SIGSEGV);
  CHECK(run_program("faults raise_segv").status == 128 + SIGSEGV);
  CHECK(run_program("faults ignore_segv raise_segv").status == 0);
}

TEST_CASE("a signal whose frame does not fit on a process's stack is reported as an overflow") {
  if (sanitized) return skip("sanitizers deliver signals in their own way");
  CHECK_THAT(run_program("faults overflow_by_signal_frame").output, Contains("stack overflow") && !Contains("skipped"));
}

TEST_CASE("an exception of another language ends only its process, and pthread_exit is refused by name") {
  const ProgramResult foreign = run_program("faults foreign_exception");
  CHECK(foreign.status == 0);
  CHECK_THAT(foreign.output, Contains("\"stranger\" exited: error: not a std::exception"));
  if (detail::has_tsan()) return;  // It refuses that itself.
  CHECK_THAT(run_program("faults pthread_exit").output,
             Contains("errand: a process or a blocking job called pthread_exit"));
}

TEST_CASE("a process that gets no stack ends with an error that names the limit, and the runtime keeps working") {
  if (instrumented) return skip("sanitizers and emulators need address space and mappings of their own");
  CHECK_THAT(run_program("faults small_address_space exhaust_stacks").output,
             Contains("error: cannot map another stack") && Contains("ulimit -v") && Contains("afterwards: normal"));
}

TEST_CASE("without guard markers, the limit on stacks is named as vm.max_map_count") {
  long max_mappings = 0;
  std::ifstream{"/proc/sys/vm/max_map_count"} >> max_mappings;
  if (instrumented || max_mappings > 1'100'000)
    return skip("needs no sanitizer or emulator, and a vm.max_map_count within reach");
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

TEST_CASE("AddressSanitizer catches planted bugs in a process, and takes nothing that a process holds for a leak") {
  if (!detail::has_asan()) return skip("needs AddressSanitizer");
  CHECK_THAT(run_program("faults use_after_free").output, Contains("heap-use-after-free"));
  CHECK_THAT(run_program("faults leak").output, Contains("detected memory leaks"));
  CHECK_THAT(run_program("faults exit_among_parked_processes").output, Catch::Matchers::Equals(""));
}

TEST_CASE("ThreadSanitizer catches a planted bug in a process") {
  if (!detail::has_tsan()) return skip("needs ThreadSanitizer");
  CHECK_THAT(run_program("faults data_race").output, Contains("data race"));
}

}  // namespace
}  // namespace test
