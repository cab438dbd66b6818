#include <errand/call.hpp>
#include <errand/probe.hpp>
#include <errand/receive.hpp>
#include <optional>
#include <string>

#include "process/current.hpp"
#include "process/describe.hpp"
#include "process/newborn.hpp"
#include "process/running_systems.hpp"
#include "process/signals.hpp"
#include "process/system.hpp"

namespace errand {
namespace {

using detail::CallSite;

struct NextMessage {
  using InternalMessage = void;
  using reply_type = std::optional<AnyMessage>;
  detail::Instant until;
};

void stand_in() {
  const auto is_mail = [](const AnyMessage& message) { return message.get_if<Call<NextMessage>>() == nullptr; };
  for (;;) {
    const auto request = receive<Call<NextMessage>>(CallSite::unknown());
    receive(when(is_mail, [&](AnyMessage message) { request.reply(std::move(message)); }),
            after(request->until, [&] { request.reply(std::nullopt); }), CallSite::unknown());
  }
}

Pid start_in(detail::System& system) {
  detail::Newborn probe{system, {.label = "probe"}, detail::make_body(stand_in)};
  probe.trap_exits();
  return probe.start();
}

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

std::optional<AnyMessage> next_message(Pid probe, const std::string& expected, TimeLimit limit, CallSite site) {
  try {
    return call(probe, NextMessage{limit.deadline()}, detail::never, site);
  } catch (const CallError&) {
    fail(expected, limit, site, "the probe was killed, or its runtime has stopped");
  }
}

}  // namespace

Probe::Probe() {
  if (detail::System* system = detail::current_system()) {
    pid_ = start_in(*system);
  } else if (const detail::RunningSystems running; running.list.size() == 1) {
    pid_ = start_in(*running.list.front());
  } else {
    own_system_ = std::make_unique<detail::System>(Options{.workers = 1});
    pid_ = start_in(*own_system_);
  }
}

Probe::~Probe() {
  if (detail::Locked process{pid_}) detail::doom(process, Reason::normal());
  if (own_system_) own_system_->stop();
}

AnyMessage Probe::take(const detail::MessageType* type, TimeLimit limit, CallSite site) const {
  const std::string expected = type != nullptr ? type->name : "a message";
  std::optional<AnyMessage> message = next_message(pid_, expected, limit, site);
  if (!message) fail(expected, limit, site, "nothing came");
  const std::string came = describe(*message);
  detail::EnvelopePtr letter = std::move(*message).release();
  if (type != nullptr && letter->type != type) fail(expected, limit, site, "got " + came);
  return AnyMessage{std::move(letter)};
}

void Probe::expect_none(TimeLimit limit, CallSite site) const {
  if (const std::optional<AnyMessage> message = next_message(pid_, "no message", limit, site)) {
    fail("no message", limit, site, "got " + describe(*message));
  }
}

}  // namespace errand
