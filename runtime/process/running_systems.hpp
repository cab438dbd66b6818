#pragma once

#include <list>
#include <mutex>

namespace errand::detail {

class System;

// The Runtimes of this program, for calls from threads that belong to none. One mutex guards the lists. It is held
// while one of these lives, so meanwhile no Runtime begins to stop, or is freed.
class RunningSystems {
 public:
  RunningSystems() noexcept;

  std::list<System*>& list;
  std::list<System*>& stopping;

 private:
  std::lock_guard<std::mutex> guard_;
};

}  // namespace errand::detail
