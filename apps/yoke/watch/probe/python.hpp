// Stands in front of Python's clocks.
#pragma once

namespace yoke::watch {

/// Whether the process is a CPython of version 3.9 or later.
bool is_python();

/// Arranges for them to be wrapped just before the interpreter runs its script. Call it when
/// Python starts to ignore SIGPIPE. Before that, Python has not chosen the allocator that will
/// later free the hook.
void hook_python();

}  // namespace yoke::watch
