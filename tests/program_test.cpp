#include <filesystem>

#include "harness.hpp"

namespace test {
namespace {

TEST_CASE("each example prints what it should") {
  for (const auto& source : std::filesystem::directory_iterator{TESTS_DIR "/../examples"}) {
    if (source.path().extension() != ".cpp") continue;
    const std::string name = source.path().stem();
    CAPTURE(name);
    const ProgramResult result = run_program(name);
    CHECK(result.status == 0);
    CHECK(result.output == read_test_file("expected/" + name + ".txt"));
  }
}

TEST_CASE("a short stress run finds no fault") {
  const ProgramResult result = run_program("stress --duration 10");
  CAPTURE(result.output);
  CHECK(result.status == 0);
  CHECK_THAT(result.output, Contains("no fault"));
}

TEST_CASE("a failed stress run prints the command that repeats it") {
  const ProgramResult result = run_program("stress --seed 5 --workers 3 --patience 0.000001");
  CHECK(result.status == 1);
  CHECK_THAT(result.output, Contains("tools/run stress --seed 5 --workers 3"));
}

TEST_CASE("the benchmark's workloads give the right checksums") {
  const ProgramResult result = run_program("bench --runs 1 --scale=-3");
  CAPTURE(result.output);
  CHECK(result.status == 0);
  CHECK_THAT(result.output, Contains("skynet"));
}

TEST_CASE("the tools refuse a wrong command line by name") {
  CHECK_THAT(run_program("bench sprint").output, Contains("no workload called sprint"));
  CHECK_THAT(run_program("stress --duration 0").output, Contains("--duration must be positive"));
}

}  // namespace
}  // namespace test
