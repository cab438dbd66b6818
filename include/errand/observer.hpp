#pragma once

// Link to errand::observer for this.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace errand {

struct ObserverOptions {
  // A numeric IPv4 or IPv6 address. Whoever can reach it can read every label and reason: there is no login.
  std::string address = "127.0.0.1";
  // Zero picks a free one.
  std::uint16_t port = 8642;
  // Names that a request's Host header may have, besides localhost and the address that it came to.
  std::vector<std::string> hosts{};
};

// Serves a live, read-only web page about every runtime of the program, and /metrics for Prometheus. It runs on threads
// of its own, so it answers even when they are overloaded, and looks at them only when it is asked.
class [[nodiscard]] Observer {
 public:
  // Throws std::invalid_argument for a malformed address, std::runtime_error if it cannot listen, and std::logic_error
  // under simulation.
  explicit Observer(const ObserverOptions& options = {});
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  ~Observer();

  std::uint16_t port() const noexcept;
  // For example "http://127.0.0.1:8642/".
  std::string url() const;

 private:
  struct Service;
  std::unique_ptr<Service> service_;
};

}  // namespace errand
