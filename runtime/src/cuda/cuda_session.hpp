// One job on a CUDA device.
#pragma once

#include <memory>

#include "cuda/workspace.hpp"

namespace yoke::detail {

std::unique_ptr<Session> open_cuda_session(CudaResources& resources, const SessionSetup& setup);

}  // namespace yoke::detail
