#pragma once

#include <boost/intrusive/slist_hook.hpp>
#include <errand/detail/pooled.hpp>
#include <errand/pid.hpp>
#include <memory>

namespace errand::detail {

// A piece of an I/O operation, which the process that started the operation runs inside whichever wait it is in.
class Step : public Pooled, public boost::intrusive::slist_base_hook<> {
 public:
  explicit Step(Ref of) noexcept : operation(of) {}
  virtual ~Step() = default;
  virtual void run() = 0;

  Ref operation;
};

// From any thread. The step is destroyed if the process ends first.
void post_step(Pid process, std::unique_ptr<Step> step) noexcept;

}  // namespace errand::detail
