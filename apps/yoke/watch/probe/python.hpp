// The clocks of Python's `time` module, with the file and line that read them.
#pragma once

#include <string_view>

namespace yoke::watch {

/// Whether the process is a CPython of version 3.9 or later.
bool is_python();

/// Arranges for the clocks to be replaced just before the interpreter runs its script. Call it when
/// Python starts to ignore SIGPIPE. Before that, Python has not chosen the allocator that will
/// later free the hook.
void hook_python();

/// The Python stack at this thread's latest reading of a clock. It stands in for that of a launch,
/// which happens with Python's lock released, when the frames cannot be read.
std::string_view last_python_line();

}  // namespace yoke::watch
