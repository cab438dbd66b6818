#pragma once

#include <iosfwd>
#include <span>

#include "trace/recorder.hpp"

namespace errand::detail {

// Writes events, which are in order, in the JSON form of the Trace Event Format.
void write_trace(std::ostream& out, std::span<const TraceEvent> events);

}  // namespace errand::detail
