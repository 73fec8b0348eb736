// The CUDA driver loads the probe as it starts, since CUDA_INJECTION64_PATH names it.
#pragma once

namespace yoke::watch {

/// Whether the driver has done so in this process.
bool gpu_attached();

/// Sends `blind` if this process used CUDA and the driver did not.
void report_unwatched_cuda();

/// Starts to report the driver's calls and the GPU's times. Gives null, or why it cannot.
const char* start_cupti();

}  // namespace yoke::watch
