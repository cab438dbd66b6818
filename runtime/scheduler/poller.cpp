#include "scheduler/poller.hpp"

#include "scheduler/idle_workers.hpp"

namespace errand::detail {

Reactor& Poller::install(const std::function<std::unique_ptr<Reactor>()>& make) {
  const std::lock_guard guard{installing_};
  if (!reactor_) {
    reactor_ = make();
    installed_.store(true, relaxed);
    give_back();
    idle_.notify();
  }
  return *reactor_;
}

void Poller::sleep(Bell& bell, Instant until) noexcept {
  if (!try_take()) return void(bell.wait(until));
  if (bell.listen_elsewhere()) reactor_->wait(until);
  bell.stop_listening();
  give_back();
}

void Poller::leave_for_good() noexcept {
  if (!try_take()) return;
  give_back();
  idle_.notify();
}

bool Poller::poll(Instant::duration interval) noexcept {
  const Instant now = real_now();
  if (now < last_poll_.load(relaxed) + interval || !try_take()) return false;
  last_poll_.store(now, relaxed);
  reactor_->poll();
  give_back();
  return true;
}

}  // namespace errand::detail
