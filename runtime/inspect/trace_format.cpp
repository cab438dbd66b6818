#include "inspect/trace_format.hpp"

#include <unistd.h>

#include <boost/json/serialize.hpp>
#include <map>
#include <ostream>
#include <unordered_map>
#include <vector>

#include "inspect/json.hpp"

namespace errand::detail {
namespace {

using EventKind = TraceEvent::Kind;

// What follows from looking ahead of an event.
struct Sequel {
  Instant ends{};         // For a run.
  std::size_t arrow = 0;  // For both ends of one, unless the other was not recorded.
};

std::vector<Sequel> sequels_of(std::span<const TraceEvent> events) {
  std::vector<Sequel> sequels(events.size());
  std::unordered_map<int, std::size_t> running;
  std::unordered_map<const void*, std::size_t> on_the_way;
  for (std::size_t index = 0; index < events.size(); ++index) {
    const TraceEvent& event = events[index];
    if (event.kind == EventKind::runs || event.kind == EventKind::rests) {
      if (const auto run = running.extract(event.thread.id)) sequels[run.mapped()].ends = event.time;
      if (event.kind == EventKind::runs) running.emplace(event.thread.id, index);
    } else if (event.kind == EventKind::sends || event.kind == EventKind::replies) {
      on_the_way[event.item] = index;
    } else if (const auto sent = on_the_way.extract(event.item); sent && events[sent.mapped()].type == event.type) {
      sequels[sent.mapped()].arrow = sequels[index].arrow = index;
    }
  }
  for (const auto& [thread, run] : running) sequels[run].ends = events.back().time + std::chrono::nanoseconds{1};
  return sequels;
}

double in_microseconds(Instant::duration time) { return std::chrono::duration<double, std::micro>{time}.count(); }

boost::json::object slice(const char* category, const std::string& name, Instant::duration length) {
  return {{"ph", "X"}, {"cat", category}, {"name", json_text(name)}, {"dur", in_microseconds(length)}};
}

boost::json::object mark(const char* category, const std::string& name) {
  return {{"ph", "i"}, {"cat", category}, {"name", json_text(name)}, {"s", "t"}};
}

// An arrow can only join slices, so each end is one of no length.
boost::json::object arrow_end(const char* verb, const char* direction, const TraceEvent& event, const Sequel& sequel) {
  boost::json::object entry = slice("message", verb + event.type->name, {});
  if (sequel.arrow != 0) entry.insert({{"bind_id", sequel.arrow}, {direction, true}});
  return entry;
}

boost::json::object entry_for(const TraceEvent& event, const Sequel& sequel) {
  switch (event.kind) {
    case EventKind::sends: return arrow_end("send ", "flow_out", event, sequel);
    case EventKind::receives: return arrow_end("receive ", "flow_in", event, sequel);
    case EventKind::replies: return arrow_end("reply to ", "flow_out", event, sequel);
    case EventKind::resumes: return arrow_end("get reply to ", "flow_in", event, sequel);
    case EventKind::exits: return mark("exit", "exit: " + event.text);
    case EventKind::restarts: return mark("restart", "restart " + event.text);
    default: return slice("run", event.text.empty() ? to_string(event.pid) : event.text, sequel.ends - event.time);
  }
}

}  // namespace

void write_trace(std::ostream& out, std::span<const TraceEvent> events) {
  const pid_t program = getpid();
  const char* separator = "\n";
  const auto write = [&](boost::json::object entry, int thread, boost::json::object arguments) {
    entry.insert({{"pid", program}, {"tid", thread}, {"args", std::move(arguments)}});
    out << std::exchange(separator, ",\n") << boost::json::serialize(entry);
  };

  out << R"({"displayTimeUnit":"ns","traceEvents":[)";
  const std::vector<Sequel> sequels = sequels_of(events);
  std::map<int, const char*> threads;
  for (std::size_t index = 0; index < events.size(); ++index) {
    const TraceEvent& event = events[index];
    if (event.kind == EventKind::rests) continue;
    threads.emplace(event.thread.id, event.thread.name.data());
    boost::json::object entry = entry_for(event, sequels[index]);
    entry["ts"] = in_microseconds(event.time - events.front().time);
    const bool is_outgoing = event.kind == EventKind::sends || event.kind == EventKind::replies;
    write(std::move(entry), event.thread.id, {{is_outgoing ? "to" : "process", to_string(event.pid)}});
  }
  for (const auto& [thread, name] : threads) {
    write({{"ph", "M"}, {"name", "thread_name"}}, thread, {{"name", json_text(name)}});
  }
  out << "\n]}\n";
}

}  // namespace errand::detail
