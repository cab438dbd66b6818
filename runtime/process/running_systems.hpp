#pragma once

#include <mutex>
#include <vector>

namespace errand::detail {

class System;

// The Runtimes of this program, for calls from threads that belong to none. One mutex guards the list. It is held while
// one of these lives, so none that is listed starts to stop meanwhile.
class RunningSystems {
 public:
  RunningSystems() noexcept;

  std::vector<System*>& list;

 private:
  std::lock_guard<std::mutex> guard_;
};

}  // namespace errand::detail
