// Stands in front of Python's clocks, locks and queues.
#pragma once

namespace yoke::watch {

/// Whether the process is a CPython of version 3.9 or later.
bool is_python();

/// Whether the address is in the interpreter.
bool is_python_code(const void* address);

/// Arranges for them to be wrapped just before the interpreter runs its script. Call it when
/// Python starts to ignore SIGPIPE. Before that, Python has not chosen the allocator that will
/// later free the hook.
void hook_python();

}  // namespace yoke::watch
