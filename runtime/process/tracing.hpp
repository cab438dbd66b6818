#pragma once

// What processes tell a trace. Each does nothing unless one is running.

#include <errand/reason.hpp>

#include "trace/recorder.hpp"

namespace errand::detail {

class Process;

inline void trace_item(TraceEvent::Kind kind, Pid receiver, const MessageType& type, const void* item) noexcept {
  if (is_tracing()) record({kind, receiver, &type, item});
}

// These two are for the process itself.
void trace_run(const Process& self) noexcept;
void trace_exit(const Process& self, const Reason& reason) noexcept;
void trace_restart(Pid incarnation, const std::string& label) noexcept;

}  // namespace errand::detail
