// The few things that only CUDA's driver API can tell. They are looked up at run time, so that the
// library loads on a machine with no driver.
#pragma once

#include <optional>

#include "device/device.hpp"

namespace yoke::detail {

/// Throws GpuError if the driver lacks it.
void* driver_entry(const char* name);
template <class Function>
Function* driver_function(const char* name) {
  return reinterpret_cast<Function*>(driver_entry(name));
}

/// Declares a member that is that function of the driver.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define YOKE_DRIVER_FUNCTION(name) decltype(::name)* name = driver_function<decltype(::name)>(#name)

/// The bytes from `address` to the end of the pinned allocation that it lies in, or 0.
std::uint64_t pinned_from(const void* address);

/// The device whose memory this is.
std::optional<int> device_holding(const void* address);

}  // namespace yoke::detail
