#pragma once

#include <cstdint>

#include "contestants.hpp"

namespace bench {

// Opens the trial's connections to an echo server on loopback, and keeps one 64-byte message on its way on each until
// the trial's size have come back. The time and the latencies leave out a first round trip on each.
Measurement load_echo_server(std::uint16_t port, const Trial& trial);

}  // namespace bench
