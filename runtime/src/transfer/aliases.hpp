// An Array's memory can also be named by a plain vector, a span or another Array. This finds the
// Arrays behind any stretch of host memory, in the whole process, so that no name gives stale rows.
#pragma once

#include "transfer/array_state.hpp"

namespace yoke::detail {

// From an Array's first window on a GPU until it is destroyed.
void register_array(ArrayState& array);
void unregister_array(const ArrayState& array);

/// Before `memory` is used: brings back the rows in it that only a GPU has, and for a write drops
/// the GPUs' copies. It leaves out `memory.array` itself.
void settle_aliases(const Bytes& memory, bool writes, const TransferSink& sink);

/// The same before a write to any part of the Arrays, other than `declared`, that hold `address`.
void settle_arrays_at(const void* address, std::span<const std::shared_ptr<ArrayState>> declared);

}  // namespace yoke::detail
