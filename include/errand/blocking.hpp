#pragma once

#include <concepts>
#include <errand/detail/body.hpp>
#include <errand/detail/call_site.hpp>
#include <type_traits>
#include <utility>

namespace errand {

namespace detail {
void run_blocking(BodyPtr body, CallSite site);
}

// Runs `job` on a pool of ordinary threads and returns its result or rethrows its exception. Only the calling process
// waits. An exit signal withdraws a job that is still queued, but waits for one that has started, so the job may
// borrow the caller's locals.
template <std::invocable Job>
std::invoke_result_t<Job> blocking(Job&& job, detail::CallSite site = {}) {
  detail::Returned<std::invoke_result_t<Job>> result;
  detail::run_blocking(result.body_for(std::forward<Job>(job)), site);
  return result.take();
}

}  // namespace errand
