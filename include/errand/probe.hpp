#pragma once

#include <chrono>
#include <errand/detail/call_site.hpp>
#include <errand/message.hpp>
#include <errand/pid.hpp>
#include <errand/runtime.hpp>
#include <errand/time.hpp>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

namespace errand {

// what() says what a Probe expected, and what came instead.
class ProbeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A process that stands in for a receiver, and whose messages a test reads in order: from an ordinary thread, a process
// or a simulation. It traps exits, and ends normally when the Probe is destroyed.
class Probe {
 public:
  // It runs in the caller's runtime. From a thread, that is the only Runtime there is, or else a hidden one of its own.
  Probe();
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe();

  Pid pid() const noexcept { return pid_; }

  // Takes the next message. Throws ProbeError unless it is a T and comes in time. A request is a Call<T>.
  template <class T>
  T expect(TimeLimit limit = std::chrono::seconds{5}, detail::CallSite site = {}) const {
    static_assert(!concepts::Request<T>, "errand: a type with a reply_type is received as Call<T>");
    if constexpr (std::is_same_v<T, AnyMessage>) {
      return take(nullptr, limit, site);
    } else {
      return std::move(*take(&detail::message_type<T>(), limit, site).template get_if<T>());
    }
  }

  // Waits for all of that time. Throws ProbeError as soon as any message comes.
  void expect_none(TimeLimit limit, detail::CallSite site = {}) const;

 private:
  class Tray;
  struct Expectation;

  void start_in(detail::System& system);
  std::optional<AnyMessage> next(const std::string& expected, TimeLimit limit, detail::CallSite site) const;
  AnyMessage take(const detail::MessageType* type, TimeLimit limit, detail::CallSite site) const;

  std::shared_ptr<Tray> tray_;
  std::unique_ptr<detail::System> own_system_;
  Pid pid_;
};

}  // namespace errand
