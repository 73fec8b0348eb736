// The few things that only CUDA's driver API can tell. They are looked up at run time, so that the
// library loads on a machine with no driver.
#pragma once

#include <optional>

#include "yoke/view.hpp"

namespace yoke::detail {

/// Whether all of `bytes` lies in one pinned allocation that a GPU reaches by the same address.
bool driver_has_pinned(Bytes bytes);

/// The device whose memory this is.
std::optional<int> device_holding(const void* address);

}  // namespace yoke::detail
