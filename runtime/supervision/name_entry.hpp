#pragma once

#include <boost/container/small_vector.hpp>
#include <string>

#include "support/spin_lock.hpp"

namespace errand::detail {

class PostBox;

// What all Names with one text share.
struct NameEntry {
  std::string text;
  SpinLock lock{};
  boost::container::small_vector<PostBox*, 1> boxes{};  // Under `lock`; at most one per runtime.
};

}  // namespace errand::detail
