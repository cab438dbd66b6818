#include <filesystem>

#include "harness.hpp"

namespace test {
namespace {

TEST_CASE("each example prints what it should") {
  for (const auto& source : std::filesystem::directory_iterator{TESTS_DIR "/../examples"}) {
    if (source.path().extension() != ".cpp") continue;
    const std::string name = source.path().stem();
    if (name == "chat_server" || name == "http_bank" || name == "observer_demo") continue;  // See end_to_end/.
    CAPTURE(name);
    const ProgramResult result = run_program(name + " 2>/dev/null");  // Crash reports name pids, which vary.
    CHECK(result.status == 0);
    CHECK(result.output == read_test_file("expected/" + name + ".txt"));
  }
}

std::string without_white_space(std::string text) {
  std::erase_if(text, [](unsigned char character) { return std::isspace(character) != 0; });
  return text;
}

std::vector<std::string> files_in(const std::string& folder, const char* extension) {
  std::vector<std::string> texts;
  for (const auto& file : std::filesystem::directory_iterator{TESTS_DIR "/../" + folder}) {
    if (file.path().extension() == extension)
      texts.push_back(read_test_file("../" + folder + '/' + file.path().filename().string()));
  }
  return texts;
}

TEST_CASE("each snippet in the docs comes from a file that is built") {
  const auto [language, folder, extension] = GENERATE(
      table<std::string, const char*, const char*>({{"cpp", "examples", ".cpp"}, {"cmake", "tests/package", ".txt"}}));
  std::string compiled;
  for (const std::string& file : files_in(folder, extension)) compiled += without_white_space(file);
  std::vector<std::string> pages = files_in("docs", ".md");
  pages.push_back(read_test_file("../README.md"));

  int snippets = 0;
  const std::string opening = "```" + language;
  for (const std::string& page : pages) {
    for (std::size_t at = page.find(opening); at != std::string::npos; at = page.find(opening, at), ++snippets) {
      at += opening.size();
      const std::string snippet = page.substr(at, page.find("```", at) - at);
      CAPTURE(snippet);
      CHECK(compiled.find(without_white_space(snippet)) != std::string::npos);
    }
  }
  CHECK(snippets > 0);
}

TEST_CASE("a short stress run finds no fault") {
  const std::string mode = GENERATE("", " --perturb");
  const ProgramResult result = run_program("stress --duration 6" + mode);
  CAPTURE(result.output);
  CHECK(result.status == 0);
  CHECK_THAT(result.output, Contains("no fault"));
}

TEST_CASE("a stress run that hangs dumps its processes, and prints the command that repeats it") {
  const ProgramResult result = run_program("stress --seed 5 --workers 3 --profile hang --patience 3");
  CHECK(result.status == 1);
  CHECK_THAT(result.output, Contains("tools/run stress --seed 5 --workers 3 --profile hang") &&
                                Contains("\"root\", which waits in receive"));
}

TEST_CASE("the benchmark's workloads give the right checksums") {
  if (emulated) return skip("it starts programs of its own, outside the emulator");
  const ProgramResult result = run_program("bench all --runs 1 --workers 2 --scale=-3");
  CAPTURE(result.output);
  CHECK(result.status == 0);
  CHECK_THAT(result.output, Contains("skynet"));
}

TEST_CASE("the tools refuse a wrong command line by name") {
  CHECK_THAT(run_program("bench sprint").output, Contains("no workload called sprint"));
  CHECK_THAT(run_program("stress --duration 0").output, Contains("--duration must be positive"));
  CHECK_THAT(run_program("stress --profile calm").output, Contains("no profile called calm"));
}

}  // namespace
}  // namespace test
