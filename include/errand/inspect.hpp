#pragma once

#include <iosfwd>

namespace errand {

// Prints a line for each process, indented under its parent: where it waits, for what, and what is in its mailbox. A
// process or blocking job sees its own runtime, and any other thread every runtime. The processes are not stopped, so
// the lines are from slightly different moments.
void dump(std::ostream& out);

}  // namespace errand
