#pragma once

#include <boost/intrusive/slist.hpp>
#include <errand/detail/step.hpp>
#include <memory>

namespace errand::detail {

class Process;

// The steps that wait for one process, oldest first.
struct Steps : boost::intrusive::slist<Step, boost::intrusive::cache_last<true>> {
  ~Steps() { clear_and_dispose(std::default_delete<Step>{}); }

  // These are the process's own.
  Ref limited;
  unsigned allowance = 0;
};

// For the process itself, inside a wait. What a step throws leaves that wait, or if it must not, ends the process.
void run_steps(Process& self);
// For an operation that is being cancelled. Some, such as a WebSocket's read, notice that only when they have to wait,
// and a peer that keeps sending never lets them. So it gets a few more steps, and the next is destroyed instead of run.
void limit_steps(Process& self, Ref operation) noexcept;

}  // namespace errand::detail
