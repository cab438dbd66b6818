#pragma once

#include <chrono>
#include <errand/detail/call_site.hpp>
#include <errand/pid.hpp>
#include <errand/time.hpp>

namespace errand {

// Except for alive(), these throw std::logic_error outside a process.

Pid self();
// The process that spawned this one, or a default Pid if a thread did.
Pid parent();
bool alive(Pid pid) noexcept;

// Tells the supervisor that this child has started; see ChildSpec::await_ready(). Otherwise it does nothing.
void ready();

// Lets other processes run. Like every wait, it is a point where an exit signal takes effect.
void yield();

void sleep_for(TimeLimit duration, detail::CallSite site = {});
void sleep_until(TimeLimit point, detail::CallSite site = {});

// While one of these lives, the waits of its process put off exit signals, kill() included. A destructor that waits
// needs one, since it must not throw.
class [[nodiscard]] Uninterruptible {
 public:
  Uninterruptible() noexcept;
  Uninterruptible(const Uninterruptible&) = delete;
  Uninterruptible& operator=(const Uninterruptible&) = delete;
  ~Uninterruptible();
};

}  // namespace errand
