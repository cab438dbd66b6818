#include <unistd.h>

#include <boost/json/parse.hpp>
#include <errand/trace.hpp>
#include <fstream>
#include <map>

#include "harness.hpp"

namespace test {
namespace {

namespace json = boost::json;

class TraceFile {
 public:
  ~TraceFile() { std::filesystem::remove(path); }

  // Those of one category, or all.
  std::vector<json::object> events(std::string_view category = {}) const {
    std::ifstream file{path};
    const json::value whole = json::parse(std::string{std::istreambuf_iterator<char>{file}, {}});
    std::vector<json::object> found;
    for (const json::value& each : whole.at("traceEvents").as_array()) {
      const json::object& event = each.as_object();
      if (category.empty() || (event.contains("cat") && event.at("cat").as_string() == category))
        found.push_back(event);
    }
    return found;
  }

  long count(const std::string& name) const {
    return std::ranges::count_if(events(),
                                 [&](const json::object& event) { return event.at("name").as_string() == name; });
  }

  std::filesystem::path path = std::filesystem::temp_directory_path() / ("errand-trace-" + std::to_string(getpid()));
};

double number(const json::object& event, const char* key) { return event.at(key).to_number<double>(); }

// The run, on the event's thread, that it happened in.
const json::object* run_around(const json::object& event, const std::vector<json::object>& runs) {
  const auto found = std::ranges::find_if(runs, [&](const json::object& run) {
    return run.at("tid") == event.at("tid") && number(run, "ts") <= number(event, "ts") &&
           number(event, "ts") < number(run, "ts") + number(run, "dur");
  });
  return found != runs.end() ? &*found : nullptr;
}

struct Query {
  using reply_type = int;
};

TEST_CASE("a trace has a named track per worker, a slice per run, and an arrow per message and reply") {
  for_each_worker_count([](const Options& options) {
    const TraceFile file;
    run(options, [&] {
      const Trace trace{file.path};
      const Pid pid = spawn({.label = "counter"}, server(
                                                      0, [](int& sum, int more) { sum += more; },
                                                      [](int& sum, const Call<Query>& ask) { ask.reply(sum); }));
      for (int count = 0; count < 20; ++count) send(pid, 1), call(pid, Query{});
    });
    CHECK(file.count("send int") == 20);

    const std::vector<json::object> runs = file.events("run");
    std::map<double, std::string> arrows;
    for (const json::object& end : file.events("message")) {
      const json::object* const run = run_around(end, runs);
      REQUIRE(run != nullptr);
      arrows[number(end, "bind_id")] +=
          (end.contains("flow_out") ? "from " : " to ") + std::string{run->at("name").as_string()};
    }
    std::map<std::string, int> counts;
    for (const auto& [id, arrow] : arrows) ++counts[arrow];
    CHECK(counts == std::map<std::string, int>{{"from root to counter", 40}, {"from counter to root", 20}});

    std::map<double, double> free_from;
    for (const json::object& run : runs) {
      CHECK(std::exchange(free_from[number(run, "tid")], number(run, "ts") + number(run, "dur")) <=
            number(run, "ts") + 1e-4);
    }
    CHECK(file.count("thread_name") == std::ssize(free_from));
  });
}

TEST_CASE("a trace marks exits and restarts, and keeps labels and reasons as text") {
  const TraceFile file;
  {
    const Trace trace{file.path};
    run({.log_level = LogLevel::off}, [] {
      const Name name{"fragile"};
      const auto fragile = server(
          0, [](Go) { quit(Reason::error(R"(\ "broke")")); }, [](const Call<Query>& ask) { ask.reply(1); });
      const Supervisor tree = supervise({}, {child("\"},\n\xff<b>", fragile).named(name).keep_mailbox()});
      send(name, Go{});
      call(name, Query{});
    });
    simulate(1, [] { send(self(), 1.0); });
  }
  CHECK(file.count(R"(exit: error: \ "broke")") == 1);
  CHECK(file.count("restart \"},\n<b>") == 1);
  CHECK(file.count("\"},\n<b>") >= 2);
  CHECK(file.count("send double") == 0);
}

TEST_CASE("a trace keeps only its latest events, and may start and stop under load") {
  for_each_worker_count([](const Options& options) {
    const TraceFile file;
    std::atomic<long> rounds = 0;
    Runtime runtime{options};
    for (int count = 0; count < 4; ++count) {
      runtime.spawn([&rounds] {
        const Pid partner =
            spawn({.label = std::string(10'000, 'x')}, server(0, [](const Call<Query>& ask) { ask.reply(1); }));
        for (;; ++rounds) call(partner, Query{}, for_ever);
      });
    }
    for (int spell = 0; spell < 3; ++spell) {
      Trace trace{file.path, 500};
      REQUIRE(eventually([&, goal = rounds + 1000] { return rounds > goal; }));
      trace.stop();
      CHECK(file.events().size() > 100);
      CHECK(file.events().size() - static_cast<std::size_t>(file.count("thread_name")) <= 500);
      CHECK(std::filesystem::file_size(file.path) < 500 * 400);
    }
  });
}

TEST_CASE("a trace refuses a bad file or size, or a second trace, and reports a failed write") {
  const TraceFile file;
  CHECK_THROWS_WITH(Trace{"/no/such/folder/trace.json"}, Contains("/no/such/folder") && Contains("No such file"));
  CHECK_THROWS_AS((Trace{file.path, 0}), std::invalid_argument);
  {
    const Trace first{file.path};
    CHECK_THROWS_WITH(Trace{file.path}, Contains("running already"));
  }
  CHECK(file.events().empty());
  CHECK_THROWS_WITH(Trace{"/dev/full"}.stop(), Contains("No space left"));
}

}  // namespace
}  // namespace test
