#pragma once

#include <boost/intrusive/slist.hpp>
#include <errand/detail/step.hpp>
#include <memory>

namespace errand::detail {

class Process;

// The steps that wait for one process, oldest first.
struct Steps : boost::intrusive::slist<Step, boost::intrusive::cache_last<true>> {
  ~Steps() { clear_and_dispose(std::default_delete<Step>{}); }
};

// For the process itself, inside a wait. What a step throws leaves that wait, or if it must not, ends the process.
void run_steps(Process& self);

}  // namespace errand::detail
