#pragma once

// What a supervisor's handles ask of it.

#include <cstdint>
#include <errand/supervisor.hpp>
#include <string>
#include <vector>

namespace errand::detail {

// A refusal carries the exception that the caller should throw.
struct Order {
  enum class Action : std::uint8_t { start, stop, restart, remove, list };
  struct Result {
    Pid pid{};
    std::vector<ChildInfo> children{};
  };
  using InternalMessage = void;
  using reply_type = Result;

  Action action;
  std::string id{};
  SharedPlan plan{};
  BodyPtr body{};  // For a child that runs once.
};

// The first message that supervise() sends. It is answered once the children have started.
struct StartTree {
  using InternalMessage = void;
  using reply_type = void;
};

// Never answered. The call fails as `down` once the supervisor has ended, which a thread can wait for too.
struct StopTree {
  using InternalMessage = void;
  using reply_type = void;
};

}  // namespace errand::detail
