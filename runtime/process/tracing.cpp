#include "process/tracing.hpp"

#include "process/process.hpp"
#include "support/memory_reserve.hpp"

namespace errand::detail {
namespace {

void trace_text(TraceEvent::Kind kind, Pid pid, auto make_text) noexcept {
  if (is_tracing()) if_memory_allows([&] { record({.kind = kind, .pid = pid, .text = make_text()}); });
}

}  // namespace

void trace_run(const Process& self) noexcept {
  trace_text(TraceEvent::Kind::runs, self.id, [&] { return self.label ? *self.label : std::string{}; });
}

void trace_exit(const Process& self, const Reason& reason) noexcept {
  trace_text(TraceEvent::Kind::exits, self.id, [&] { return to_string(reason); });
}

void trace_restart(Pid incarnation, const std::string& label) noexcept {
  trace_text(TraceEvent::Kind::restarts, incarnation, [&] { return label; });
}

}  // namespace errand::detail
