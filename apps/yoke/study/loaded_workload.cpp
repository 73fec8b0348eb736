#include "study/loaded_workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "yoke/error.hpp"

namespace yoke::study {
namespace {

/// Longer runs drown the launch and the scheduler's noise, but a study makes dozens of them.
constexpr double wanted_run_seconds = 0.02;
/// Small enough that even a very slow workload gets through it soon.
constexpr double first_seeded_bytes = 2 << 20;
/// Well past any cache. More would mostly add time to restore the input between runs.
constexpr double most_seeded_bytes = 512 << 20;

std::unique_ptr<Runtime> runtime_with_gpu(RuntimeOptions options) {
  auto runtime = std::make_unique<Runtime>(options);
  if (!runtime->gpus().empty()) return runtime;
  if (options.devices.cuda_ids) {
    throw InvalidArgument("this study needs a GPU or --device emulated: " + runtime->why_no_gpu());
  }
  options.devices = Devices::emulated();
  return std::make_unique<Runtime>(options);
}

}  // namespace

LoadedWorkload::LoadedWorkload(StudyRequest request)
    : request_(std::move(request)),
      runtime_(runtime_with_gpu(request_.options.runtime)),
      gpu_(runtime_->gpus().at(0)) {
  if (!request_.options.memory) request_.options.memory = Memory::pinned;
  if (size_is_free()) {
    load_enough();
  } else {
    load();
  }
  if (request_.checks_once) prepared_->verify();
  for (unsigned i = 0; i < request_.options.warmup; ++i) run(options(Policy::dynamic));
}

void LoadedWorkload::load() {
  prepared_.reset();  // First, so that two copies of the data are never held.
  prepared_ = std::make_unique<cli::Prepared>(request_.workload, request_.arguments,
                                              request_.options, *runtime_);
  prepared_->host().log_notes();
  const Support both = runtime_->supports(prepared_->fresh(), options(0.5));
  if (!both) throw Unsupported("this study runs both sides at once, but " + both.obstacle);
  // The first run loads the kernel and touches the pages, and either may be disturbed.
  const Report first = run(options(Policy::dynamic));
  trial_ = run(options(Policy::dynamic));
  if (first.seconds < trial_.seconds) trial_ = first;
}

bool LoadedWorkload::size_is_free() const {
  const cli::DataOptions& data = request_.options.data;
  const std::vector<plugin::Input>& inputs = request_.workload.inputs;
  const bool sized = !data.files.empty() || data.read.size || data.read.rows || data.read.cols;
  // Several inputs would have to grow in step, by a rule that only the workload knows.
  return !sized && inputs.size() == 1 && !inputs[0].shape.empty() && seeded_bytes() > 0;
}

double LoadedWorkload::seeded_bytes() const {
  const plugin::Input& input = request_.workload.inputs[0];
  auto bytes = static_cast<double>(size_of(request_.options.data.read.dtype.value_or(input.dtype)));
  for (const std::uint64_t extent : input.shape) bytes *= static_cast<double>(extent);
  return bytes;
}

void LoadedWorkload::load_enough() {
  std::uint64_t& first_axis = request_.workload.inputs[0].shape[0];
  while (first_axis % 2 == 0 && seeded_bytes() > first_seeded_bytes) first_axis /= 2;
  while (true) {
    load();
    // The job can be far larger than its input: a narrow matrix with a wide pad.
    const double bytes = std::max(seeded_bytes(), static_cast<double>(trial_.bytes));
    const double factor = std::min(wanted_run_seconds / trial_.seconds, most_seeded_bytes / bytes);
    if (factor < 2) return;
    first_axis <<= std::ilogb(factor);
  }
}

RunOptions LoadedWorkload::options(Policy policy) const {
  RunOptions options = request_.options.run;
  options.policy = policy;
  options.alpha.reset();
  return options;
}

RunOptions LoadedWorkload::options(double alpha) const {
  RunOptions split = options(Policy::static_split);
  split.alpha = alpha;
  return split;
}

Report LoadedWorkload::run(const RunOptions& options) {
  return checked(runtime_->run(prepared_->fresh(), options));
}

Report LoadedWorkload::run_waiting_first_for(Side first, const RunOptions& options) {
  Run run = runtime_->launch(prepared_->fresh(), options);
  if (first == Side::gpu) run.wait_gpu();
  run.wait_cpu();
  run.wait_gpu();
  return checked(run.finish());
}

Report LoadedWorkload::checked(Report report) {
  for (const GpuReport& gpu : report.gpus) {
    if (!gpu.failure.empty()) throw GpuError("the GPU failed during the study: " + gpu.failure);
  }
  if (request_.options.verify) prepared_->verify();
  return report;
}

std::string LoadedWorkload::description() const {
  return fmt::format(
      "{:.4g} MiB of {} memory in {} tasks; {} CPU worker{} and {}",
      static_cast<double>(trial_.bytes) / (1 << 20), yoke::name(trial_.memory), tasks(),
      trial_.cpu_workers, trial_.cpu_workers == 1 ? "" : "s",
      gpu_.id < 0 ? "an emulated GPU (host threads, not a real GPU)" : trial_.device);
}

cli::Json LoadedWorkload::json(const char* study) const {
  return {{"study", study},
          {"workload", name()},
          {"device", trial_.gpus.empty() ? gpu_.name : trial_.device},
          {"memory", yoke::name(trial_.memory)},
          {"bytes", trial_.bytes},
          {"total_tasks", tasks()},
          {"cpu_workers", trial_.cpu_workers},
          {"reps", repeats().reps}};
}

}  // namespace yoke::study
