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
  bool reports_failure() const noexcept override { return true; }

  const detail::Ending& wait() noexcept {
    ended_.wait();
    return ending_;
  }

 private:
  detail::Ending ending_;
  detail::Bell ended_;
};

// The processes that a last root takes down with it are not worth a line each.
struct QuietOnExit {
  ~QuietOnExit() {
    if (last) system.become_quiet();
  }

  detail::System& system;
  bool last;
};

}  // namespace

Runtime::Runtime(Options options) : system_(std::make_unique<detail::System>(std::move(options))) {}

Runtime::~Runtime() = default;

unsigned Runtime::workers() const noexcept { return system_->options.workers; }

Pid Runtime::start(const SpawnOptions& options, detail::BodyPtr body) {
  return detail::Newborn{*system_, options, std::move(body)}.start();
}

void Runtime::await_root(detail::BodyPtr body, bool last) {
  auto root_body = [this, last, body = std::move(body)] {
    const QuietOnExit quiet{*system_, last};
    body->run();
  };
  RootObserver observer;
  detail::Newborn root{*system_, {.label = "root"}, detail::make_body(std::move(root_body))};
  root.observe(observer);
  root.start();

  const detail::Ending& ending = observer.wait();
  if (!ending.by_signal) {
    if (ending.reason == Reason::Kind::normal) return;
    if (const std::exception_ptr exception = ending.reason.exception()) std::rethrow_exception(exception);
  }
  throw ExitError{ending.reason};
}

}  // namespace errand
