// The studies that time kernels, and so need a real GPU.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "study/study.hpp"

namespace yoke::study {

cli::Study reduce_study();
cli::Study barrier_study();

/// The runtime's one GPU. Throws Unsupported, naming `study`, unless there is just one and it is
/// real.
GpuInfo require_real_gpu(Runtime& runtime, std::string_view study);

/// The median of `seconds(variant)` for each variant, over --reps, after --warmup. The variants
/// take turns, so that a drift in the GPU's clock falls on all alike.
std::vector<double> time_in_turns(const cli::StudyRequest& request, std::size_t variants,
                                  const std::function<double(std::size_t variant)>& seconds);

}  // namespace yoke::study
