#include <errand/pid.hpp>
#include <ostream>

#include "support/atomic.hpp"
#include "support/virtual_world.hpp"
#include "values/pid_layout.hpp"

namespace errand {

// Each thread draws from a range of its own. Never inlined, so the range is always the current thread's.
[[gnu::noinline]] Ref make_ref() noexcept {
  constexpr std::uint64_t range = 4096;
  static constinit detail::Atomic<std::uint64_t> next_range{0};
  static constinit thread_local std::uint64_t last = 0;
  Ref ref;
  if (detail::VirtualWorld* world = detail::VirtualWorld::of_thread()) {
    ref.bits_ = ++world->last_ref;
  } else {
    if (last % range == 0) last = next_range.fetch_add(range, detail::relaxed);
    ref.bits_ = ++last;
  }
  return ref;
}

std::string to_string(Pid pid) {
  if (detail::is_simulated(pid)) return "<sim." + std::to_string(detail::without_run(pid.bits())) + '>';
  return '<' + std::to_string(detail::node_of(pid)) + '.' + std::to_string(detail::slot_of(pid)) + '.' +
         std::to_string(detail::generation_of(pid)) + '>';
}

std::string to_string(Ref ref) {
  return (ref.bits() < detail::simulated_bit ? "#Ref<" : "#Ref<sim.") +
         std::to_string(detail::without_run(ref.bits())) + '>';
}

std::ostream& operator<<(std::ostream& out, Pid pid) { return out << to_string(pid); }

std::ostream& operator<<(std::ostream& out, Ref ref) { return out << to_string(ref); }

}  // namespace errand
