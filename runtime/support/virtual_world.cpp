#include "support/virtual_world.hpp"

namespace errand::detail {
namespace {

constinit thread_local VirtualWorld* world_of_thread = nullptr;

}  // namespace

VirtualWorld::VirtualWorld() noexcept { world_of_thread = this; }

VirtualWorld::~VirtualWorld() { world_of_thread = nullptr; }

bool VirtualWorld::has_reached(std::chrono::steady_clock::time_point instant) noexcept {
  if (const auto age = instant.time_since_epoch();
      age > std::chrono::seconds{1} && age < start.time_since_epoch() / 2) {
    misuse = "it waited for a time of the real clock; take that from errand::now(), inside the body";
  }
  return now >= instant;
}

// Opaque even to link-time optimisation, or the thread's address would be kept across a switch.
[[gnu::noinline]] VirtualWorld* VirtualWorld::look_up() noexcept {
  asm volatile("");
  return world_of_thread;
}

}  // namespace errand::detail
