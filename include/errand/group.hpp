#pragma once

#include <concepts>
#include <cstddef>
#include <errand/pid.hpp>
#include <errand/send.hpp>
#include <memory>
#include <vector>

namespace errand {

namespace detail {
class GroupState;
}

// A set of processes to publish to. Copies of a Group are the same group. Any thread may use it, and nothing here
// waits. A member leaves when it ends, before anyone is told of that.
class Group {
 public:
  Group();
  // A move copies, so that no Group is ever without its set.
  Group(const Group&) noexcept = default;
  Group& operator=(const Group&) noexcept = default;

  // False if the process was a member already, or has ended.
  bool join(Pid pid) const;
  // False if it was no member.
  bool leave(Pid pid) const;

  // In Pid order.
  std::vector<Pid> members() const { return *snapshot(); }
  std::size_t size() const;

  // Sends each member a copy, and returns those for which send() was false.
  template <class T>
    requires concepts::Message<const T&>
  std::vector<Pid> publish(const T& message) const {
    std::vector<Pid> refused;
    const auto recipients = snapshot();
    for (const Pid member : *recipients) {
      if (!errand::send(member, message)) refused.push_back(member);
    }
    return refused;
  }

  bool operator==(const Group&) const noexcept = default;

 private:
  std::shared_ptr<const std::vector<Pid>> snapshot() const;

  std::shared_ptr<detail::GroupState> state_;
};

}  // namespace errand
