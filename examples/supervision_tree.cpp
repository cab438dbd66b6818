// What a supervisor does about a failure depends on the exception's type.
#include <errand/errand.hpp>
#include <iostream>

using namespace errand;
using namespace std::chrono_literals;

struct Glitch {};
struct Gone {};
struct BadConfig {};

template <class Fault>
void inject(const Name& name, const SupervisorRef& tree, const char* title) {
  const Pid before = *whereis(name);
  monitor(before);
  send(name, std::make_exception_ptr(Fault{}));
  receive<Down>();
  std::cout << title << ':';
  try {
    for (const ChildInfo& info : tree.children())
      std::cout << ' ' << info.id << (info.pid ? " up, " : " down, ") << info.restarts << " restarts;";
  } catch (const CallError&) {
    std::cout << " the supervisor ended with " << receive<Exit>().reason.kind();
  }
  std::cout << '\n';
}

int main() {
  run([] {
    trap_exits(true);
    const Name feed{"feed"};
    const Name cache{"cache"};
    const auto worker = [] { std::rethrow_exception(receive<std::exception_ptr>()); };
    const Supervisor tree = supervise({.max_restarts = 3, .period = 5s, .label = "app"},
                                      {child("feed", worker).named(feed).on<Gone>(Directive::stop),
                                       child("cache", worker).named(cache).on<BadConfig>(Directive::escalate)});

    inject<Glitch>(feed, tree, "restart");
    inject<Gone>(feed, tree, "stop");
    inject<BadConfig>(cache, tree, "escalate");
  });
}
