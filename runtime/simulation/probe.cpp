#include <deque>
#include <errand/call.hpp>
#include <errand/probe.hpp>
#include <errand/receive.hpp>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "process/current.hpp"
#include "process/describe.hpp"
#include "process/newborn.hpp"
#include "process/running_systems.hpp"
#include "process/signals.hpp"
#include "process/system.hpp"

namespace errand {

// The process puts each message here as it comes, under the mutex. Calls to it only say when to look, so a test that is
// interrupted or times out loses nothing.
class Probe::Tray {
 public:
  void put(AnyMessage message) {
    const std::lock_guard guard{mutex_};
    messages_.push_back(std::move(message));
    ++received_;
  }

  std::optional<AnyMessage> take() {
    const std::lock_guard guard{mutex_};
    if (messages_.empty()) return std::nullopt;
    std::optional<AnyMessage> oldest{std::move(messages_.front())};
    messages_.pop_front();
    return oldest;
  }

  // For the process.
  std::size_t received() const noexcept { return received_; }

 private:
  std::mutex mutex_;
  std::deque<AnyMessage> messages_;
  std::size_t received_ = 0;
};

// Answered with the number of messages received, once that is at least `count`.
struct Probe::Expectation {
  using InternalMessage = void;
  using reply_type = std::size_t;
  std::size_t count;
};

namespace {

using detail::CallSite;

std::string describe(const AnyMessage& message) {
  const auto about = [&](Pid pid, const Reason& reason) {
    return message.type_name() + " for " + to_string(pid) + " (" + to_string(reason) + ')';
  };
  if (const auto* exit = message.get_if<Exit>()) return about(exit->from, exit->reason);
  if (const auto* down = message.get_if<Down>()) return about(down->pid, down->reason);
  return message.type_name();
}

[[noreturn]] void fail(const std::string& expected, TimeLimit limit, CallSite site, const std::string& instead) {
  const std::string time = limit.deadline() == detail::never ? "" : " within " + detail::describe(limit.length());
  throw ProbeError{detail::describe(site) + ": expected " + expected + time + ", but " + instead};
}

}  // namespace

Probe::Probe() : tray_(std::make_shared<Tray>()) {
  if (detail::System* system = detail::current_system()) {
    start_in(*system);
  } else if (const detail::RunningSystems running; running.list.size() == 1) {
    start_in(*running.list.front());
  } else {
    own_system_ = std::make_unique<detail::System>(Options{.workers = 1});
    own_system_->is_a_probes_own = true;
    start_in(*own_system_);
  }
}

Probe::~Probe() {
  if (detail::Locked process{pid_}) detail::doom(process, Reason::normal());
  if (own_system_) own_system_->stop();
}

void Probe::start_in(detail::System& system) {
  const auto stand_in = [tray = tray_] {
    for (std::vector<Call<Expectation>> waiting;;) {
      receive([&](Call<Expectation> request) { waiting.push_back(std::move(request)); },
              [&](AnyMessage message) { tray->put(std::move(message)); }, CallSite::unknown());
      std::erase_if(waiting, [&](const Call<Expectation>& request) {
        const bool is_met = tray->received() >= request->count;
        if (is_met) request.reply(tray->received());
        return is_met || detail::reached(request.deadline());
      });
    }
  };
  detail::Newborn probe{system, {.label = "probe"}, detail::make_body(stand_in)};
  probe.trap_exits();
  pid_ = probe.start();
}

std::optional<AnyMessage> Probe::next(const std::string& expected, TimeLimit limit, CallSite site) const {
  for (const detail::Instant until = limit.deadline();;) {
    try {
      // This follows whatever was sent to the probe before it.
      const std::size_t received = call(pid_, Expectation{0}, detail::never, site);
      if (std::optional<AnyMessage> message = tray_->take(); message || detail::reached(until)) return message;
      call(pid_, Expectation{received + 1}, until, site);
    } catch (const CallError& error) {
      if (error.kind() == CallError::timeout) continue;
      if (std::optional<AnyMessage> message = tray_->take()) return message;
      fail(expected, limit, site, "the probe was killed, or its runtime has stopped");
    }
  }
}

AnyMessage Probe::take(const detail::MessageType* type, TimeLimit limit, CallSite site) const {
  const std::string expected = type != nullptr ? type->name : "a message";
  std::optional<AnyMessage> message = next(expected, limit, site);
  if (!message) fail(expected, limit, site, "nothing came");
  const std::string came = describe(*message);
  detail::EnvelopePtr letter = std::move(*message).release();
  if (type != nullptr && letter->type != type) fail(expected, limit, site, "got " + came);
  return AnyMessage{std::move(letter)};
}

void Probe::expect_none(TimeLimit limit, CallSite site) const {
  if (const std::optional<AnyMessage> message = next("no message", limit, site)) {
    fail("no message", limit, site, "got " + describe(*message));
  }
}

}  // namespace errand
