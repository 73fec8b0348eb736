// Where a thread is in a Python program's own code.
#pragma once

#include <string_view>

#include "watch/probe/stack.hpp"

namespace yoke::watch {

/// The stack at a reading of a clock. It is empty if a library read the clock for its own ends,
/// which timeit does not. The thread must hold Python's lock.
StackText python_reader();

/// The Python stack at this thread's latest reading of a clock. It stands in for that of a launch,
/// which happens with Python's lock released, when the frames cannot be read.
std::string_view last_python_line();

}  // namespace yoke::watch
