#include "plugin.hpp"

#include <errand/errand.hpp>

namespace test {
namespace {
struct Point {};
}  // namespace
}  // namespace test

void plugin::greet() {
  const auto greeting = errand::receive<Greeting>();
  errand::send(errand::parent(), test::Point{});
  errand::send(errand::parent(), Greeting{greeting.text + " back"});
}
