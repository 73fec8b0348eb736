// The shared counter from which ranks draw shards.
#pragma once

#include <cstdint>
#include <functional>

#include "mpi/world.hpp"

namespace yoke::mpi {

using ShardAction = std::function<void(std::uint64_t shard)>;

/// Calls `work` once for each shard, on whichever rank is free first, and then `finished` on the
/// root, from any thread. Every rank must call it. If `work` throws, no more shards are drawn, and
/// it throws on every rank.
void deal(World& world, std::uint64_t shards, const ShardAction& work, const ShardAction& finished);

}  // namespace yoke::mpi
