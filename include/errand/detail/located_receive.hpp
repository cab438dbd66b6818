#pragma once

// The overloads of receive() and receive_as() that know their line; see arities.hpp.

#include <errand/detail/arities.hpp>
#include <errand/detail/dispatch.hpp>

namespace errand {

#define ERRAND_DEFINE_RECEIVE(LIST)                                                                                 \
  template <int&... NoExplicitArguments, LIST(ERRAND_CLAUSE_TYPE)>                                                  \
  [[gnu::always_inline]] inline decltype(auto) receive(LIST(ERRAND_CLAUSE_REFERENCE), detail::CallSite site = {}) { \
    return detail::receive_at(site, LIST(ERRAND_CLAUSE));                                                           \
  }                                                                                                                 \
  template <class R, LIST(ERRAND_CLAUSE_TYPE)>                                                                      \
  [[gnu::always_inline]] inline R receive_as(LIST(ERRAND_CLAUSE_REFERENCE), detail::CallSite site = {}) {           \
    return detail::run_receive<R>(site, LIST(ERRAND_CLAUSE));                                                       \
  }
ERRAND_FOR_EACH_ARITY(ERRAND_DEFINE_RECEIVE)
#undef ERRAND_DEFINE_RECEIVE

}  // namespace errand
