// The few things that only CUDA's driver API can tell. They are looked up at run time, so that the
// library loads on a machine with no driver.
#pragma once

#include <optional>

#include "device/device.hpp"

namespace yoke::detail {

/// The bytes from `address` to the end of the pinned allocation that it lies in, or 0.
std::uint64_t pinned_from(const void* address);

/// cudaMemcpyAsync, for host memory that may be pinned in several pieces or only in part.
void enqueue(Copy copy, Stream stream);

/// The device whose memory this is.
std::optional<int> device_holding(const void* address);

}  // namespace yoke::detail
