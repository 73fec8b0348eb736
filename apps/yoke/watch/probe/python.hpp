// The clocks of Python's `time` module, with the file and line that read them.
#pragma once

#include <string_view>

namespace yoke::watch {

/// Whether the process is a CPython of version 3.9 or later.
bool is_python();

/// Has the clocks replaced just before the interpreter runs its script. Call it when Python starts
/// to ignore SIGPIPE: any sooner, and it has yet to choose the allocator that frees the hook.
void hook_python();

/// This thread's latest reading, as a stack. A launch comes with Python's lock released, when its
/// frames cannot be read, so this is the nearest that it can be placed.
std::string_view last_python_line();

}  // namespace yoke::watch
