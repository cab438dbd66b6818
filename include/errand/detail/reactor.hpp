#pragma once

#include <chrono>
#include <memory>

namespace errand::detail {

// A source of I/O events, which workers take turns to run. It is defined where the program includes Asio, so that
// errand itself never depends on how Asio is configured. One thread at a time polls or waits.
class Reactor {
 public:
  virtual ~Reactor() = default;

  // Runs a bounded number of the handlers that are ready.
  virtual void poll() = 0;
  // Blocks until it has run a handler, is interrupted, or the time comes. It may return early.
  virtual void wait(std::chrono::steady_clock::time_point until) = 0;
  // From any thread. If nobody waits, it ends the next wait or poll instead.
  virtual void interrupt() noexcept = 0;
};

// That of the caller's runtime, made on first use. Throws std::logic_error outside one, and under simulation.
Reactor& current_reactor(std::unique_ptr<Reactor> (*make)());

}  // namespace errand::detail
