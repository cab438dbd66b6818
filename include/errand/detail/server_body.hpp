#pragma once

#include <errand/detail/body.hpp>
#include <errand/detail/dispatch.hpp>
#include <errand/detail/server_clauses.hpp>
#include <errand/links.hpp>
#include <errand/process.hpp>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace errand::detail {

struct ChildPlan;

// The part of a server that does not depend on its types.
class ServerBase : public Body {
 public:
  // Lets the plan's `resume` rules apply to what the handlers throw. The plan must outlive the process.
  void resume_by(const ChildPlan& plan) noexcept { plan_ = &plan; }
  void join_pool() noexcept { wait_.in_pool = true; }
  // For a server that was called as a function, and so has frames below it.
  void keep_stack() noexcept { wait_.may_hibernate = false; }

 protected:
  explicit ServerBase(CallSite site) noexcept { wait_.site = site; }

  static void drop_unhandled(Exit exit);

  // Receives and handles one message. False if the server has hibernated instead, and must return at once.
  template <class... Clauses>
  [[gnu::always_inline]] bool serve(Clauses... clauses) {
    if constexpr (well_formed<Clauses...>()) {
      Dispatcher<Clauses...> dispatcher{clauses...};
      const auto step = [&] {
        const Selection selection = dispatcher.select_for(wait_);
        if (selection.clause == Selection::hibernated) return false;
        dispatcher.template run<void>(selection);
        return true;
      };
      return plan_ == nullptr ? step() : step_or_resume(step);
    }
    return true;
  }

 private:
  template <class Step>
  [[gnu::noinline]] bool step_or_resume(Step step) {
    try {
      return step();
    } catch (...) {
      rethrow_unless_resumed();
      return true;
    }
  }
  void rethrow_unless_resumed() const;

  const ChildPlan* plan_ = nullptr;
  ServerWait wait_;
};

struct NoState {};

template <class Init>
struct StateFrom : std::type_identity<Init> {};
template <std::invocable Init>
struct StateFrom<Init> : std::remove_cvref<std::invoke_result_t<Init>> {};

template <std::invocable Init>
  requires std::is_void_v<std::invoke_result_t<Init>>
struct StateFrom<Init> : std::type_identity<NoState> {};

template <class Init, class... Clauses>
class ServerBody final : public ServerBase {
 public:
  template <class Parts>
  ServerBody(CallSite site, Parts&& parts) : ServerBase(site), parts_(std::forward<Parts>(parts)) {}

  Progress run(Reason& failure) noexcept override {
    return catching(failure, [this] { return run_uncaught(); });
  }

  Progress run_uncaught() {
    return std::apply([this](Init& init, Clauses&... clauses) { return run_with(init, clauses...); }, parts_);
  }

 private:
  using State = typename StateFrom<Init>::type;

  // Builds the state in place, so that it need not be movable.
  struct Made {
    explicit Made(Init& init) : value(make(init)) {}
    static State make(Init& init) {
      if constexpr (std::is_same_v<State, NoState>) {
        return std::move(init)(), NoState{};
      } else if constexpr (std::invocable<Init>) {
        return std::move(init)();
      } else {
        return std::move(init);
      }
    }
    State value;
  };

  Progress run_with(Init& init, Clauses&... clauses) {
    static_assert(std::invocable<Init> || !(StatelessClause<Init> && ... && StatelessClause<Clauses>),
                  "errand: a server's first argument is its state, not a clause; for no state, pass [] {}");
    if (!state_) {
      state_.emplace(init);
      ready();
    }
    while (serve_with(detail::bind_clause(state_->value, clauses)...)) {
    }
    return Progress::hibernated;
  }

  template <class... Bound>
  [[gnu::always_inline]] bool serve_with(Bound... bound) {
    static constexpr bool exits_wanted = ((takes<Exit, Bound>() || takes<AnyMessage, Bound>()) || ...);
    return serve(
        when([](const Exit& exit) { return exit.from == parent(); }, [](const Exit& exit) { quit(exit.reason); }),
        bound..., when([](const Exit&) { return !exits_wanted; }, [](Exit exit) { drop_unhandled(std::move(exit)); }));
  }

  std::tuple<Init, Clauses...> parts_;
  std::optional<Made> state_;
};

}  // namespace errand::detail
