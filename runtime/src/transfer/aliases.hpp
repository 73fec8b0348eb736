// An Array's memory can also be named by a plain vector, a span or another Array. This finds the
// Arrays behind any stretch of host memory, in the whole process, so that no name gives stale rows.
#pragma once

#include "transfer/array_state.hpp"

namespace yoke::detail {

/// For the memory of an Array or of a Buffer, until the result is destroyed.
[[nodiscard]] std::shared_ptr<void> register_memory(const Bytes& memory);
[[nodiscard]] bool is_registered(const void* address);
/// Call it before any Array's host memory falls behind. Until then no run need look for aliases.
void expect_stale_memory();

/// Before `memory` is used: runs the queued loops that bear on it, brings back the rows in it that
/// only a GPU has, and for a write drops the GPUs' copies. It leaves out `memory.array` itself.
void settle_aliases(const Bytes& memory, bool writes, const TransferSink& sink);

/// The same before a write to any part of the Arrays, other than `declared`, that hold `address`.
void settle_arrays_at(const void* address, std::span<const std::shared_ptr<ArrayState>> declared);

}  // namespace yoke::detail
