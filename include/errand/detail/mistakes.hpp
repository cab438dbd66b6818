#pragma once

// Deleted overloads for common mistakes, so that the compiler's first line names the cause. Their parameters need
// conversions, so they never win over a function that a program meant.

#include <concepts>
#include <cstddef>
#include <errand/message.hpp>
#include <errand/name.hpp>
#include <errand/pid.hpp>
#include <optional>
#include <string>

namespace errand {

class ChildSpec;
class Group;
struct SpawnOptions;

namespace detail {

struct Recipient {
  template <class T>
    requires std::convertible_to<T, Pid> || std::same_as<T, Name>
  Recipient(const T& /*recipient*/);
};

struct ARequestNeedsCallNotSend {
  ARequestNeedsCallNotSend(const concepts::Request auto& /*request*/);
};

struct ACallNeedsAMessageWithAReplyType {
  template <class T>
    requires(!concepts::Request<T>)
  ACallNeedsAMessageWithAReplyType(const T& /*message*/);
};

struct SendNeedsAPidOrANameNotAGroupOrAnOptional {
  template <class T>
    requires std::same_as<T, Group> || std::same_as<T, std::optional<Pid>>
  SendNeedsAPidOrANameNotAGroupOrAnOptional(const T& /*recipient*/);
};

struct TheFunctionMustTakeTheseArgumentsAsRvalues {
  template <class T>
    requires(!std::same_as<T, SpawnOptions>)
  TheFunctionMustTakeTheseArgumentsAsRvalues(const T& /*function*/);
};

struct AChildMustBeCopyableAndTakeTheseArguments {
  AChildMustBeCopyableAndTakeTheseArguments(const auto& /*function*/);
};

struct APoolNeedsAServer {
  APoolNeedsAServer(const auto& /*function*/);
};

struct ADeadlineNeedsASteadyClockPointSuchAsNowPlusADuration {
  ADeadlineNeedsASteadyClockPointSuchAsNowPlusADuration(const auto& /*time*/);
};

}  // namespace detail

bool send(detail::Recipient, detail::ARequestNeedsCallNotSend) = delete;
bool send(detail::SendNeedsAPidOrANameNotAGroupOrAnOptional, ...) = delete;
void call(detail::Recipient, detail::ACallNeedsAMessageWithAReplyType, ...) = delete;
void request(detail::Recipient, detail::ACallNeedsAMessageWithAReplyType, ...) = delete;
ChildSpec child(std::string, detail::AChildMustBeCopyableAndTakeTheseArguments, ...) = delete;
ChildSpec pool(std::string, const Name&, std::ptrdiff_t, detail::APoolNeedsAServer) = delete;
void deadline(detail::ADeadlineNeedsASteadyClockPointSuchAsNowPlusADuration, ...) = delete;

}  // namespace errand
