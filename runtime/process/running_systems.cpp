#include "process/running_systems.hpp"

#include "support/immortal.hpp"

namespace errand::detail {
namespace {

constinit std::mutex lists_mutex;

struct Lists {
  std::list<System*> running;
  std::list<System*> stopping;
};

Lists& lists() noexcept {
  static Lists& instance = immortal([] { return Lists{}; });
  return instance;
}

}  // namespace

RunningSystems::RunningSystems() noexcept : list(lists().running), stopping(lists().stopping), guard_(lists_mutex) {}

}  // namespace errand::detail
