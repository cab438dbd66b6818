#pragma once

#include <errand/detail/atomic.hpp>
#include <errand/detail/call_site.hpp>
#include <errand/detail/timer.hpp>
#include <errand/pid.hpp>
#include <errand/time.hpp>

namespace errand::detail {

// What an operation's completion handler shares with the process that started it, its owner.
//
// States: pending while the handler exists, and otherwise settled. The handler may be called or destroyed on any
// thread. It writes the result and `notice_`, and then settles with a release, which the owner acquires before it reads
// them or frees this.
class IoOperation {
 public:
  enum class Delivery : bool { wait, mailbox };

  IoOperation(const IoOperation&) = delete;
  IoOperation& operator=(const IoOperation&) = delete;

  Pid owner() const noexcept { return owner_; }
  Ref ref() const noexcept { return ref_; }
  bool settled() const noexcept { return !pending_.load(std::memory_order_acquire); }

  // For the handler.
  void begin() noexcept { pending_.store(true, std::memory_order_relaxed); }
  void settle() noexcept;

  // For the owner. Each leaves the operation settled, and takes its IoDone back.

  // False if the time ran out, and the operation was withdrawn.
  bool await(TimeLimit limit, CallSite site);
  // Cancels the operation and waits, uninterruptibly, since it may be using the owner's stack.
  void withdraw(CallSite site);

 protected:
  // Throws std::logic_error outside a process, and under simulation.
  explicit IoOperation(Delivery delivery);
  ~IoOperation();

 private:
  virtual void request_cancellation() = 0;

  Pid owner_;
  Ref ref_ = make_ref();
  Delivery delivery_;
  TicketRef notice_;
  Atomic<bool> pending_{false};
};

}  // namespace errand::detail
