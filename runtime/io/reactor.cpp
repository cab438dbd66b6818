#include <errand/detail/reactor.hpp>

#include "io/real_world.hpp"
#include "process/current.hpp"
#include "process/system.hpp"

namespace errand::detail {
namespace {

// Runs the handlers as part of one runtime, and keeps what they throw from its workers.
class HostedReactor final : public Reactor {
 public:
  HostedReactor(System& system, std::unique_ptr<Reactor> guest) noexcept : system_(system), guest_(std::move(guest)) {}

  Reactor& guest() const noexcept { return *guest_; }

  void poll() override {
    host([&] { guest_->poll(); });
  }
  void wait(Instant until) override {
    host([&] { guest_->wait(until); });
  }
  void interrupt() noexcept override { guest_->interrupt(); }

 private:
  void host(auto run_handlers) noexcept {
    set_system_of_thread(&system_);
    try {
      run_handlers();
    } catch (...) {
      system_.log.write(LogLevel::error, [] {
        return "a callback on io_executor() threw: " + to_string(Reason::error(std::current_exception()));
      });
    }
    set_system_of_thread(nullptr);
  }

  System& system_;
  std::unique_ptr<Reactor> guest_;
};

}  // namespace

Reactor& current_reactor(std::unique_ptr<Reactor> (*make)()) {
  require_real_world("io_executor");
  System* const system = current_system();
  if (system == nullptr) throw_outside_process("io_executor");
  const auto make_hosted = [&] { return std::make_unique<HostedReactor>(*system, make()); };
  return static_cast<HostedReactor&>(system->scheduler.poller().install(make_hosted)).guest();
}

}  // namespace errand::detail
