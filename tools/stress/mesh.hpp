#pragma once

// The mesh round: agents that spawn, message, call, link to, monitor and kill one another at random.

#include <array>
#include <atomic>
#include <errand/errand.hpp>
#include <map>
#include <vector>

#include "ledger.hpp"
#include "round.hpp"

namespace stress {

// A note is in one of five streams, by its type and colour. A receive can choose among the first four.
enum Stream : unsigned { left_red, left_blue, right_red, right_blue, urgent, stream_count };
using StreamCounts = std::array<long, stream_count>;

// `earlier` says how many notes this sender had sent this receiver before, which is all it takes to detect a loss, a
// duplicate or a change of order.
template <int Type>
struct Note {
  std::size_t sender;
  Stream stream;
  StreamCounts earlier;
  Counted counted;
};

struct Echo {
  long value;
  using reply_type = long;
};

struct AgentRecord {
  std::atomic<errand::Pid> pid{};
  std::map<std::size_t, StreamCounts> sent;  // By receiver. Others read it once the agent has ended.
  const void* stack = nullptr;
};

struct Mesh {
  explicit Mesh(const Round& chosen, std::size_t size) : round(chosen), agents(size) {}

  // The index for a new agent, or agents.size() or more if there have been enough.
  std::size_t enrol() noexcept { return enrolled.fetch_add(1, std::memory_order_relaxed); }

  Round round;
  std::vector<AgentRecord> agents;
  std::atomic<std::size_t> enrolled{0};
  errand::Pid echo;  // Always answers, and nobody ends it.
  std::atomic<long> live_objects{0};
  Tally operations;
  Tally notes_sent;
  Tally notes_received;
  Tally notes_dropped;
};

// The body of an agent.
void run_agent(Mesh& mesh, std::size_t index, Counted counted);

}  // namespace stress
