#pragma once

// Tells tools/gdb/errand.py how to read the process records, since errand is usually built without debug information.

namespace errand::detail {

struct DebuggerMap;

extern "C" const DebuggerMap errand_debugger_map;

// Nothing in the program reads the map, so without a call to this the linker would leave it out.
inline void keep_debugger_map() noexcept { asm volatile("" : : "r"(&errand_debugger_map)); }

}  // namespace errand::detail
