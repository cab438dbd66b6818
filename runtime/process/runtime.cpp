#include <errand/runtime.hpp>

#include "process/newborn.hpp"
#include "process/system.hpp"

namespace errand {
namespace {

// The bell publishes the ending to the thread that waits.
class RootObserver final : public detail::ExitObserver {
 public:
  void on_exit(Pid /*pid*/, const detail::Ending& ending) noexcept override {
    ending_ = ending;
    ended_.ring();
  }

  const detail::Ending& wait() noexcept {
    ended_.wait();
    return ending_;
  }

 private:
  detail::Ending ending_;
  detail::Bell ended_;
};

// The processes that a last root takes down with it are not worth a line each.
class LastRoot final : public detail::Body {
 public:
  LastRoot(detail::System& system, detail::BodyPtr body) noexcept : system_(system), body_(std::move(body)) {}

  Progress run(Reason& failure) noexcept override {
    const Progress progress = body_->run(failure);
    system_.become_quiet();
    return progress;
  }

 private:
  detail::System& system_;
  detail::BodyPtr body_;
};

}  // namespace

Runtime::Runtime(Options options) : system_(std::make_unique<detail::System>(std::move(options))) {}

Runtime::~Runtime() { system_->stop(); }

unsigned Runtime::workers() const noexcept { return system_->options.workers; }

Pid Runtime::start(const SpawnOptions& options, detail::BodyPtr body) {
  return detail::Newborn{*system_, options, std::move(body)}.start();
}

void Runtime::await_root(detail::BodyPtr body, bool last) {
  if (last) body = std::make_unique<LastRoot>(*system_, std::move(body));
  RootObserver observer;
  detail::Newborn root{*system_, {.label = "root"}, std::move(body)};
  root.observe(observer);
  root.leave_report_to_parent();
  root.start();

  const detail::Ending& ending = observer.wait();
  if (ending.by_signal) throw ExitError{ending.reason};
  if (ending.reason != Reason::Kind::normal) detail::rethrow(ending.reason);
}

}  // namespace errand
