// gem5's operations, called through a shared library or issued as instructions.
#pragma once

namespace yoke::watch {

/// Takes SIGILL, which those instructions raise. It does nothing but on x86-64.
void trap_m5_instructions();

}  // namespace yoke::watch
