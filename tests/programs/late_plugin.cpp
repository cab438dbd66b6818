#include <array>
#include <errand/errand.hpp>

thread_local std::array<int, 4096> own_thread_locals;

extern "C" int answer() {
  return errand::run([] {
    errand::spawn([] { errand::send(errand::parent(), ++own_thread_locals.back() + 41); });
    return errand::receive<int>();
  });
}
