#pragma once

#include "mpi/world.hpp"
#include "sdk/options/common_options.hpp"
#include "sdk/run/reply.hpp"

namespace yoke::mpi {

/// What cli::run_command does, for a piecewise command that can stream. Every rank must call it,
/// and only the root's reply has words.
cli::Reply run_on_ranks(World& world, const plugin::Command& command,
                        const plugin::Arguments& arguments, cli::CommonOptions options);

}  // namespace yoke::mpi
