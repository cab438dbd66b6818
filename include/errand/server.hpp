#pragma once

#include <errand/detail/arities.hpp>
#include <errand/detail/server_body.hpp>
#include <memory>
#include <tuple>
#include <utility>

namespace errand {

// What server() returns. It can be copied if its parts can, and each copy has a state of its own.
template <class Init, class... Clauses>
class Server : public detail::MakesOwnBody {
 public:
  Server(detail::CallSite site, Init init, Clauses... clauses)
      : site_(site), parts_(std::move(init), std::move(clauses)...) {}

  // Serves in the calling process, which then keeps its stack between messages. It never returns.
  void operator()() const& { serve_here(body()); }
  void operator()() && { serve_here(std::move(*this).body()); }

  // For spawn() and child().
  auto body() const& { return std::make_unique<Body>(site_, parts_); }
  auto body() && { return std::make_unique<Body>(site_, std::move(parts_)); }

 private:
  using Body = detail::ServerBody<Init, Clauses...>;

  static void serve_here(std::unique_ptr<Body> body) {
    body->keep_stack();
    body->run_uncaught();
  }

  detail::CallSite site_;
  std::tuple<Init, Clauses...> parts_;
};

// A process body: an endless receive that holds no stack between messages, though a handler may still wait.
//
// `init` is the first state, or a function that makes it inside the process; the server is ready() after that. The
// clauses are those of receive(), except that a handler may take `State&` first and a guard `const State&`. after() is
// an idle timeout, and a time point fires once. A message that the guards reject is tried again after each handler. One
// whose type no clause names is dropped as `unhandled`, and logged. A server that traps exits still ends on its
// parent's Exit.
template <class Init, class... Clauses>
  requires(sizeof...(Clauses) > 0 && detail::HasNoOverload<Clauses...>)
Server<Init, Clauses...> server(Init init, Clauses... clauses) {
  return {detail::CallSite::unknown(), std::move(init), std::move(clauses)...};
}

// The same, noting the caller's line.
#define ERRAND_DEFINE_SERVER(LIST)                                                \
  template <class Init, LIST(ERRAND_CLAUSE_TYPE)>                                 \
  auto server(Init init, LIST(ERRAND_CLAUSE_VALUE), detail::CallSite site = {}) { \
    return Server{site, std::move(init), LIST(ERRAND_MOVED_CLAUSE)};              \
  }
ERRAND_FOR_EACH_ARITY(ERRAND_DEFINE_SERVER)
#undef ERRAND_DEFINE_SERVER

}  // namespace errand
