#include "study/gpu_studies.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "charts/table.hpp"

namespace yoke::study {

GpuInfo require_real_gpu(Runtime& runtime, std::string_view study) {
  const std::vector<GpuInfo> gpus = runtime.gpus();
  if (gpus.size() == 1 && gpus.front().id >= 0) return gpus.front();
  std::string reason = "--device names several";
  if (gpus.empty()) reason = runtime.why_no_gpu();
  if (!gpus.empty() && gpus.front().id < 0) reason = "the emulated device runs no kernels";
  throw Unsupported(fmt::format("study {} needs one real GPU: {}", study, reason));
}

std::vector<double> time_in_turns(const cli::StudyRequest& request, std::size_t variants,
                                  const std::function<double(std::size_t variant)>& seconds) {
  const std::uint64_t warmup = request.arguments.has("--warmup") ? request.options.warmup : 1;
  const std::uint64_t reps = request.arguments.has("--reps") ? request.options.reps : 9;
  std::vector<std::vector<double>> samples(variants);
  for (std::uint64_t turn = 0; turn < warmup + reps; ++turn) {
    for (std::size_t variant = 0; variant < variants; ++variant) {
      if (request.options.run.stop.stop_requested()) throw Cancelled("the study was interrupted");
      const double sample = seconds(variant);
      if (turn >= warmup) samples[variant].push_back(sample);
    }
  }
  std::vector<double> medians(variants);
  std::ranges::transform(samples, medians.begin(), median);
  return medians;
}

}  // namespace yoke::study
