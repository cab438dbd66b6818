#include "process/running_systems.hpp"

#include "support/immortal.hpp"

namespace errand::detail {
namespace {

constinit std::mutex mutex;

std::vector<System*>& systems() noexcept {
  static auto& list = immortal([] { return std::vector<System*>{}; });
  return list;
}

}  // namespace

RunningSystems::RunningSystems() noexcept : list(systems()), guard_(mutex) {}

}  // namespace errand::detail
