// The parts of `reduce` that yoke-mpi uses too.
#pragma once

#include <string>

#include "yoke/plugin.hpp"
#include "yoke/reduce.hpp"

namespace yoke::cli {

/// Throws InvalidArgument for the min or max of no values.
ReduceOptions reduce_options(const plugin::Arguments& arguments, std::uint64_t values,
                             std::uint64_t task_size);

/// It refers to `element`, which is room for a value of any type.
plugin::Result reduce_result(const ReducePartial& whole, std::uint64_t& element);

/// For Instance::mismatch, where `run.read_input` gives the values.
std::string streamed_reduce_mismatch(const Scalar& value, View values, const ReduceOptions& options,
                                     const RunOptions& run);

}  // namespace yoke::cli
