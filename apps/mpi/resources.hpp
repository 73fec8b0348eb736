// Which of a machine's cores and GPUs belong to this rank.
#pragma once

#include <string>
#include <vector>

#include "mpi/world.hpp"
#include "yoke/options.hpp"

namespace yoke::mpi {

// Ranks on one host that are offered the same cores, or the same GPUs, divide them. Every rank must
// make both calls, before it starts a runtime.

/// Binds this thread, and those that it starts, to the rank's cores.
void bind_to_own_cores(const World& world);
/// The rank's part of those that the user listed, or else of all that it can see.
Devices own_devices(const World& world, const Devices& asked);

/// A name for each CUDA device that is the same in every process, however they are numbered.
std::vector<std::string> visible_gpus();

}  // namespace yoke::mpi
