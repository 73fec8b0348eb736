// A shared library that NVTX loads as it would a profiler, and that notes what it is told.
#pragma once

#include <string>
#include <vector>

namespace yoke::test {

/// "domain NAME", "start TEXT", "end TEXT" and "mark TEXT", in order. Use it from one thread.
std::vector<std::string>& nvtx_calls();

}  // namespace yoke::test
