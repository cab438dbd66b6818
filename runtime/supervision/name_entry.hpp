#pragma once

#include <boost/container/small_vector.hpp>
#include <string>

#include "mailbox/ticket.hpp"
#include "support/spin_lock.hpp"

namespace errand::detail {

class PostBox;

struct NameEntry;

// In by_name.cpp.
void forward_to_name(NameEntry& name, TicketRef ticket) noexcept;

// What all Names with one text share. It is the courier of the timers to that name.
struct NameEntry : Courier {
  void forward(TicketRef ticket) noexcept override { forward_to_name(*this, std::move(ticket)); }

  std::string text;
  SpinLock lock;
  boost::container::small_vector<PostBox*, 1> boxes;  // Under `lock`; at most one per runtime.
};

}  // namespace errand::detail
