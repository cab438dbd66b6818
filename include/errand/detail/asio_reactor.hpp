#pragma once

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <errand/detail/reactor.hpp>
#include <memory>

namespace errand::detail {

class AsioReactor final : public Reactor {
  using Instant = std::chrono::steady_clock::time_point;

 public:
  static boost::asio::io_context& current_context() {
    const auto make = []() -> std::unique_ptr<Reactor> { return std::make_unique<AsioReactor>(); };
    return static_cast<AsioReactor&>(current_reactor(make)).context_;
  }

  void poll() override {
    constexpr int most_handlers = 128;
    for (int count = 0; count < most_handlers; ++count) {
      if (context_.poll_one() == 0) return restart_if_stopped();
    }
  }

  // run_one_until() would round the time up to a millisecond.
  void wait(Instant until) override {
    if (until < armed_for_) {
      armed_for_ = Instant::max();  // In case arming throws.
      alarm_.expires_at(until);
      alarm_.async_wait([this](boost::system::error_code cancelled) {
        if (!cancelled) armed_for_ = Instant::max();
      });
      armed_for_ = until;
    }
    if (context_.run_one() == 0) restart_if_stopped();
  }

  // Unlike posting a handler, this needs no memory.
  void interrupt() noexcept override { context_.stop(); }

 private:
  void restart_if_stopped() {
    if (context_.stopped()) context_.restart();
  }

  boost::asio::io_context context_{1};  // One thread at a time runs it, and any may start operations.
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> keep_running_{context_.get_executor()};
  boost::asio::steady_timer alarm_{context_};
  Instant armed_for_ = Instant::max();
};

}  // namespace errand::detail
