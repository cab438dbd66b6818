#pragma once

#include <errand/detail/body.hpp>

#include "context/fiber_pool.hpp"
#include "scheduler/worker.hpp"

namespace errand::detail {

// Runs blocking jobs inside the process that asks, but on stacks as large as the threads that they would have had.
class JobStacks {
 public:
  // The job may wait. Throws if there is no stack to be had.
  void run(Body& job, Reason& failure) {
    Fiber& fiber = fibers_.take(stack_class_of(std::size_t{8} << 20));
    Worker& worker = *Worker::current();
    next = {&job, &failure, worker.fiber()};
    worker.move_task_to(fiber);
    fibers_.give_back(fiber);
  }

 private:
  struct Order {
    Body* job;
    Reason* failure;
    Fiber* origin;
  };

  [[noreturn]] static void serve(Carrier& /*carrier*/) {
    for (;;) {
      const Order order = next;
      order.job->run(*order.failure);
      Worker::current()->move_task_to(*order.origin);
    }
  }

  static inline thread_local Order next{};  // A simulation never leaves its thread.

  FiberPool fibers_{&serve};
};

}  // namespace errand::detail
