// The parts of `hist` that yoke-mpi uses too.
#pragma once

#include <optional>
#include <string>

#include "yoke/histogram.hpp"
#include "yoke/plugin.hpp"

namespace yoke::cli {

/// Throws InvalidArgument for options that samples of `dtype` cannot take.
HistogramOptions histogram_options(const plugin::Arguments& arguments, DType dtype,
                                   std::uint64_t task_size);

/// It refers to `histogram`. `extent_seconds` is the time of the pass that found the range, if any.
plugin::Result histogram_result(const HistogramResult& histogram,
                                std::optional<double> extent_seconds);

/// For Instance::mismatch.
std::string histogram_mismatch(const HistogramResult& got, const HistogramResult& expected);

}  // namespace yoke::cli
