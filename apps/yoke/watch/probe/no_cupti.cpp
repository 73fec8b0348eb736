#include "watch/probe/gpu.hpp"

namespace yoke::watch {

const char* start_cupti() { return "this yoke was built without the CUDA Toolkit's CUPTI"; }

}  // namespace yoke::watch
