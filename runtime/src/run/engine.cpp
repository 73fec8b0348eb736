#include "run/engine.hpp"

#include <spdlog/logger.h>

#include <algorithm>

#include "base/default_logger.hpp"
#include "base/nesting.hpp"
#include "run/tuning.hpp"

namespace yoke::detail {
namespace {

// About what it costs to bring a GPU in: to start CUDA, to wake a feeder and launch, and to pin.
// Too low a guess costs a few trial runs; too high a one leaves the GPU out of jobs it could help.
constexpr double cold_start_seconds = 0.3;
constexpr double launch_seconds = 20e-6;
constexpr double pinned_bytes_per_second = 10e9;

RuntimeOptions with_defaults(RuntimeOptions options) {
  validate(options);
  if (options.threads == 0) options.threads = usable_cores();
  if (!options.logger) options.logger = default_logger();
  return options;
}

double join_seconds(const Placement& placement) {
  double seconds = launch_seconds;
  for (const Bytes& bytes : placement.to_pin) {
    seconds += static_cast<double>(bytes.size) / pinned_bytes_per_second;
  }
  return seconds;
}

bool holds_device_data(Gpu& gpu, const Plan& plan) {
  const auto reaches = [&](const Bytes& bytes) {
    return !bytes.on_device || bytes.size == 0 || gpu.device().owns(bytes.data);
  };
  return reaches(plan.input) && std::ranges::all_of(plan.shared, reaches);
}

/// Two kernels on one GPU may be run one after the other, so one must never wait for the other.
void keep_one_for_each_device(std::vector<Gpu*>& gpus) {
  std::vector<int> seen;
  std::erase_if(gpus, [&](Gpu* gpu) {
    seen.push_back(gpu->device().info().id);
    return seen.back() >= 0 && std::ranges::count(seen, seen.back()) > 1;
  });
}

}  // namespace

Engine::Engine(RuntimeOptions options)
    : options_(with_defaults(std::move(options))),
      pool_(options_.cpu_backend == CpuBackend::tbb ? make_tbb_pool(options_.threads)
                                                    : make_thread_pool(options_.threads)) {
  const std::vector<EmulatedGpu>& emulated = options_.devices.emulated_gpus;
  if (emulated.empty()) {
    for (const int id : options_.devices.cuda_ids.value_or(std::vector{0})) {
      gpus_.emplace_back(gpu_count(), [id] { return open_cuda_device(id); });
    }
    return;
  }
  const std::shared_ptr<PinTable> pins = make_emulated_pins(emulated.front());
  for (const EmulatedGpu& each : emulated) {
    gpus_.emplace_back(gpu_count(), [&each, pins] { return open_emulated_device(each, pins); })
        .await_start();
  }
}

std::vector<Gpu*> Engine::working_gpus() {
  std::vector<Gpu*> working;
  for (Gpu& gpu : gpus_) {
    if (gpu.await_start()) {
      working.push_back(&gpu);
    } else if (options_.devices.cuda_ids && !warned_of_no_gpu_.exchange(true)) {
      options_.logger->warn("CUDA device {} cannot be used: {}",
                            options_.devices.cuda_ids->at(gpu.index()), gpu.why_broken());
    }
  }
  return working;
}

std::string Engine::why_no_gpu() {
  if (gpus_.empty()) return "the runtime was asked to use none";
  return working_gpus().empty() ? gpus_.front().why_broken() : "";
}

Admission Engine::admit(const AnyWorkload& job, const Plan& plan, const RunOptions& options) {
  validate(plan, options);
  Admission admission{.needs = Needs(job, plan, options)};
  std::string& found = admission.obstacle;
  found = obstacle(job, plan, options, options_);
  if (!found.empty() || !admission.needs.gpu) return admission;
  if (InsideGpuRun::now()) {
    found = "this run needs a GPU, but it was started by a body of a run that holds one";
    return admission;
  }
  admission.gpus = gpus_for(plan, admission.needs);
  if (admission.gpus.empty()) {
    found =
        working_gpus().empty()
            ? "this run needs a GPU, but there is none: " + why_no_gpu()
            : "the data that is marked as device memory is not all on one of this runtime's GPUs";
  }
  return admission;
}

std::vector<Gpu*> Engine::gpus_for(const Plan& plan, const Needs& needs) {
  std::vector<Gpu*> gpus = working_gpus();
  if (needs.on_device) {
    std::erase_if(gpus, [&](Gpu* gpu) { return !holds_device_data(*gpu, plan); });
    if (!gpus.empty()) return {gpus.front()};
  }
  if (plan.in_place) keep_one_for_each_device(gpus);
  return gpus;
}

PinTable* Engine::pins() {
  const auto gpu = std::ranges::find_if(gpus_, &Gpu::working);
  return gpu != gpus_.end() ? &gpu->device().pins() : nullptr;
}

RunSetup Engine::arrange(const AnyWorkload& job, const Plan& plan, const RunOptions& options) {
  auto [needs, refusal, gpus] = admit(job, plan, options);
  if (!refusal.empty()) throw Unsupported(refusal);
  const bool gpu_has_work = plan.tasks != 0 && job.has_gpu_body() && !InsideGpuRun::now();
  if (!gpu_has_work) {
    gpus.clear();
  } else if (!needs.gpu && options.policy == Policy::dynamic) {
    gpus = gpus_for(plan, needs);
  }

  RunSetup setup{.placement = Placement(plan, pins()),
                 .gpus = std::move(gpus),
                 .cpu_can_take_over = !needs.gpu};
  Participants& participants = setup.participants;
  participants.alpha = options.alpha.value_or(0.5);
  if (!setup.gpus.empty()) {
    participants.policy = needs.gpu && !needs.cpu ? Policy::gpu : options.policy;
  } else if (gpu_has_work && options.policy == Policy::automatic) {
    arrange_automatically(plan, setup);
  }
  participants.gpus = static_cast<unsigned>(setup.gpus.size());
  participants.workers = workers_for(plan, options, setup);
  return setup;
}

void Engine::arrange_automatically(const Plan& plan, RunSetup& setup) {
  const Placement& placement = setup.placement;
  // Pinning the buffer takes about as long as the whole job does on the CPU.
  if (plan.in_place && placement.memory == Memory::pageable) return;

  const bool warm = pins() != nullptr;
  Advice advice{.standby = Standby{join_seconds(placement) + cold_start_seconds}};
  if (warm) {
    advice = advisor_.advise(plan, placement, join_seconds(placement));
    setup.advised = advice.sides;
  } else if (cold_seconds_.load() > cold_start_seconds) {
    // The runtime has been busy for as long as CUDA takes to start, so it is likely to go on.
    for (Gpu& gpu : gpus_) gpu.start();
  }
  // With a task for each worker, all are claimed at once and nothing is left to call a GPU in for.
  if (advice.sides == Sides::cpu && (!advice.standby || plan.tasks <= options_.threads)) return;

  for (Gpu& gpu : gpus_) {
    if (warm ? gpu.working() : !gpu.broken()) setup.gpus.push_back(&gpu);
  }
  if (setup.gpus.empty()) return;
  if (plan.in_place) keep_one_for_each_device(setup.gpus);
  setup.participants.policy = advice.sides == Sides::gpu ? Policy::gpu : Policy::automatic;
  setup.participants.learned = advice.rates;
  setup.participants.weighs_staging = placement.staged && advice.sides != Sides::gpu;
  setup.standby = advice.standby;
}

unsigned Engine::workers_for(const Plan& plan, const RunOptions& options,
                             const RunSetup& setup) const {
  if (setup.participants.policy == Policy::gpu && !setup.placement.staged) return 0;
  unsigned workers = options_.threads;
  const unsigned cores = usable_cores();
  if (options_.cpu_backend == CpuBackend::tbb) workers = std::min(workers, cores);
  // A busy feeder that has to share a core misses its GPU's requests for a whole time slice.
  if (!setup.standby && workers <= cores && !feeder_mostly_naps(plan, options, setup.placement)) {
    workers = std::min(workers, cores - std::min(setup.participants.gpus, cores - 1));
  }
  return static_cast<unsigned>(std::min<std::uint64_t>(workers, plan.tasks));
}

void Engine::learn(const Plan& plan, const RunSetup& setup, const Outcome& outcome) {
  if (setup.advised) {
    advisor_.learn(plan, setup.placement.memory, outcome);
  } else if (setup.standby) {
    cold_seconds_ += outcome.seconds;
  }
}

}  // namespace yoke::detail
