#include <map>
#include <sstream>

#include "journal.hpp"

namespace test {
namespace {

// Plays one row of data/otp_supervisors.txt, up to its events.
std::string play(std::istream& row) {
  const std::map<std::string, Strategy> strategies{{"one_for_one", Strategy::one_for_one},
                                                   {"one_for_all", Strategy::one_for_all},
                                                   {"rest_for_one", Strategy::rest_for_one}};
  const std::map<std::string, Restart> types{
      {"permanent", Restart::permanent}, {"transient", Restart::transient}, {"temporary", Restart::temporary}};
  const std::map<std::string, Reason> reasons{
      {"normal", Reason::normal()}, {"shutdown", Reason::shutdown()}, {"error", Reason::error("error")}};

  std::string word;
  SupervisorOptions options{.period = 1h};
  row >> word >> options.max_restarts;
  options.strategy = strategies.at(word);
  std::vector<ChildSpec> specs;
  for (row >> word; row >> word && word != "|";)
    specs.push_back(journalled(std::to_string(specs.size())).restart(types.at(word)));

  Supervisor tree = supervise(options, specs);
  std::string events = read_journal();
  const auto note = [&](const std::string& more) { events += more.empty() ? "" : ' ' + more; };
  bool gave_up = false;
  while (row >> word && word != "|") {
    if (gave_up) continue;
    const std::string id = word.substr(0, 1);
    if (const auto info = info_of(tree, id); !info || !info->pid) {
      note("skip");
      continue;
    }
    gave_up = !end_child(tree, id, {reasons.at(word.substr(2))});
    note(read_journal());
  }
  if (gave_up) return receive<Exit>().reason == Kind::shutdown ? events + " gave_up" : "a wrong reason";
  note("end");
  tree.stop();
  note(read_journal());
  return events;
}

TEST_CASE("supervisors do what Erlang/OTP's do, event for event") {
  run_on_each([] {
    trap_exits(true);
    std::istringstream table{read_test_file("data/otp_supervisors.txt")};
    int rows = 0;
    for (std::string line; std::getline(table, line); ++rows) {
      CAPTURE(line);
      std::istringstream row{line};
      const std::string events = play(row);
      std::string expected;
      std::getline(row >> std::ws, expected);
      REQUIRE(events == expected);
      REQUIRE(mailbox_is_empty());
    }
    CHECK(rows == 530);
  });
}

}  // namespace
}  // namespace test
