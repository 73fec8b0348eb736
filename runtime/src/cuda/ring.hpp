// GPU memory that is mapped twice in a row, by CUDA's virtual memory management.
#pragma once

#include <memory>

#include "device/device.hpp"

namespace yoke::detail {

/// Null if the device has no room or cannot map memory. It must be current, now and when the ring
/// is destroyed, and by then no work may be using the ring.
std::unique_ptr<Ring> try_make_cuda_ring(int device, std::size_t least_bytes);

}  // namespace yoke::detail
