#pragma once

#include <errand/detail/child_plan.hpp>

#include "supervision/post_box.hpp"

namespace errand::detail {

// The body of a pool's process, whose mailbox is the queue of jobs.
void run_pool(const SharedPlan& plan, PostBox& box);

}  // namespace errand::detail
