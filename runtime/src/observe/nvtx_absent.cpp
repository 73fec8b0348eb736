// NVTX comes with the CUDA Toolkit. Without it there is no profiler to tell.
#include "yoke/trace.hpp"

namespace yoke {

std::unique_ptr<Observer> nvtx_observer() { return std::make_unique<Observer>(); }

}  // namespace yoke
