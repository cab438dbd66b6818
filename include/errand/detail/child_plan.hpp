#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <errand/detail/body.hpp>
#include <errand/name.hpp>
#include <errand/restart.hpp>
#include <errand/spawn.hpp>
#include <errand/time.hpp>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace errand::detail {

struct Rule {
  bool (*matches)(const std::exception_ptr& exception);
  Directive directive;
};

template <class Exception>
bool is_a(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Exception&) {
    return true;
  } catch (...) {
    return false;
  }
}

struct BackoffRange {
  TimeLimit min;
  TimeLimit max;
};

struct ChildPlan;
using SharedPlan = std::shared_ptr<const ChildPlan>;

// What a ChildSpec collects.
struct ChildPlan {
  enum class Kind : std::uint8_t { function, server, pool, supervisor };

  template <class Function>
  static constexpr Kind kind_of =
      std::is_base_of_v<MakesOwnBody, std::decay_t<Function>> ? Kind::server : Kind::function;

  ChildPlan(std::string child_id, Kind child_kind) noexcept : id(std::move(child_id)), kind(child_kind) {}

  std::string id;
  Kind kind;
  std::function<BodyPtr()> make_body;  // For a pool, that of one worker.
  std::ptrdiff_t pool_size = 0;
  SupervisorOptions supervisor;
  std::vector<SharedPlan> children;

  Restart restart = Restart::permanent;
  std::optional<Name> name;
  std::optional<TimeLimit> ready_limit;
  TimeLimit shutdown_limit = std::chrono::seconds{5};
  std::optional<BackoffRange> backoff;
  std::vector<Rule> rules;
  SpawnOptions options;
  bool significant = false;
  bool keep_mailbox = false;
};

}  // namespace errand::detail
