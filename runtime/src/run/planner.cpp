#include "run/planner.hpp"

#include <spdlog/logger.h>

#include <algorithm>

#include "base/cores.hpp"
#include "base/nesting.hpp"
#include "run/tuning.hpp"

namespace yoke::detail {
namespace {

// About what it costs to bring a GPU in: to start CUDA, to wake a feeder and launch, and to pin.
// Too low a guess costs a few trial runs; too high a one leaves the GPU out of jobs it could help.
constexpr double cold_start_seconds = 0.3;
constexpr double launch_seconds = 20e-6;
constexpr double pinned_bytes_per_second = 10e9;

double join_seconds(const Placement& placement, std::uint64_t bytes_to_pin) {
  for (const Bytes& bytes : placement.to_pin) bytes_to_pin += bytes.size;
  return launch_seconds + static_cast<double>(bytes_to_pin) / pinned_bytes_per_second;
}

bool holds_device_data(Gpu& gpu, const Plan& plan) {
  return !any_memory(plan, [&](const Bytes& bytes) {
    return bytes.on_device && bytes.size != 0 && !gpu.device().owns(bytes.data);
  });
}

/// Two kernels on one GPU may be run one after the other, so one must never wait for the other.
void keep_one_for_each_device(std::vector<Gpu*>& gpus) {
  std::vector<int> seen;
  std::erase_if(gpus, [&](Gpu* gpu) {
    seen.push_back(gpu->device().info().id);
    return seen.back() >= 0 && std::ranges::count(seen, seen.back()) > 1;
  });
}

MovingCosts moving_costs(const JobData& data, const Placement& placement) {
  MovingCosts costs;
  for (const Bytes& bytes : placement.to_pin) costs.to_pin += static_cast<double>(bytes.size);
  for (const Operand& operand : data.operands()) {
    const Range bytes = operand.bytes_of({0, data.plan().tasks});
    ArrayState* const array = operand.array();
    if (array == nullptr) {
      costs.to_cache += static_cast<double>(bytes.size());
      continue;
    }
    const double runs = expected_runs(array->runs());
    if (!array->pinned()) costs.to_pin += static_cast<double>(array->all().size()) / runs;
    if (!operand.needs_old_rows()) continue;
    costs.to_cache += static_cast<double>(bytes.size() - array->cached(bytes)) / runs;
    costs.to_host += static_cast<double>(array->dirty(bytes));
  }
  return costs;
}

std::uint64_t unpinned_array_bytes(const JobData& data) {
  std::uint64_t bytes = 0;
  for (const Operand& operand : data.operands()) {
    const ArrayState* const array = operand.array();
    if (array != nullptr && !array->pinned()) bytes += array->all().size();
  }
  return bytes;
}

}  // namespace

Admission Planner::admit(const AnyWorkload& job, const Plan& plan, const RunOptions& options) {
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
        gpus_.working().empty()
            ? "this run needs a GPU, but there is none: " + gpus_.why_none_works()
            : "the data that is marked as device memory is not all on one of this runtime's GPUs";
  }
  return admission;
}

std::vector<Gpu*> Planner::gpus_for(const Plan& plan, const Needs& needs) {
  std::vector<Gpu*> gpus = gpus_.await_working();
  if (needs.on_device) {
    std::erase_if(gpus, [&](Gpu* gpu) { return !holds_device_data(*gpu, plan); });
    if (!gpus.empty()) return {gpus.front()};
  }
  if (plan.in_place) keep_one_for_each_device(gpus);
  return gpus;
}

RunSetup Planner::arrange(const AnyWorkload& job, const JobData& data, const RunOptions& options) {
  const Plan& plan = data.plan();
  auto [needs, refusal, gpus] = admit(job, plan, options);
  if (!refusal.empty()) throw Unsupported(refusal);
  const bool gpu_has_work = plan.tasks != 0 && job.has_gpu_body() && !InsideGpuRun::now();
  if (!gpu_has_work) {
    gpus.clear();
  } else if (!needs.gpu && options.policy == Policy::dynamic) {
    gpus = gpus_for(plan, needs);
  }

  RunSetup setup{.placement = Placement(data.operands(), gpus_.pins()),
                 .gpus = std::move(gpus),
                 .cpu_can_take_over = !needs.gpu};
  Participants& participants = setup.participants;
  participants.alpha = options.alpha.value_or(0.5);
  if (!setup.gpus.empty()) {
    participants.policy = needs.gpu && !needs.cpu ? Policy::gpu : options.policy;
    if (data.cacheable()) reserve_rows(data, setup);
  } else if (gpu_has_work && options.policy == Policy::automatic) {
    arrange_automatically(data, setup);
  }
  participants.gpus = static_cast<unsigned>(setup.gpus.size());
  participants.from_both_ends = data.cacheable() && !setup.gpus.empty();
  participants.workers = workers_for(data, options, setup);
  return setup;
}

/// Each GPU in turn keeps an even share of the tasks that are left, or as much of that as fits.
void Planner::reserve_rows(const JobData& data, RunSetup& setup) {
  const TransferSink sink = [&](const Transfer& transfer) { setup.evictions.push_back(transfer); };
  const bool has_rows = std::ranges::any_of(data.operands(), [](const Operand& operand) {
    return operand.array() != nullptr && !operand.whole();
  });
  Range left{0, has_rows ? tasks_open_to_gpus(data.plan(), setup.participants) : 0};
  for (std::size_t number = 0; number < setup.gpus.size(); ++number) {
    Range kept{left.begin, left.begin + task_count(left.size(), setup.gpus.size() - number)};
    try {
      kept =
          arrays_.reserve(*setup.gpus[number], data.operands(), kept, setup.gpus.size() == 1, sink);
    } catch (const InvalidArgument&) {
      throw;
    } catch (const Error& error) {
      // The GPU has failed, which its feeder will find out and deal with.
      options_.logger->debug("no Array is kept on GPU {}: {}", number, error.what());
      kept.end = kept.begin;
    }
    setup.participants.resident.push_back(kept);
    left.begin = kept.end;
  }
}

void Planner::arrange_automatically(const JobData& data, RunSetup& setup) {
  const Plan& plan = data.plan();
  if (data.cacheable()) setup.moving_costs = moving_costs(data, setup.placement);
  if (!setup.moving_costs || gpus_.pins() == nullptr ||
      !residency_.prefers_cache(plan, *setup.moving_costs)) {
    return arrange_from_host_memory(plan, unpinned_array_bytes(data), setup);
  }
  Participants& participants = setup.participants;
  setup.gpus = gpus_.working();
  reserve_rows(data, setup);
  if (participants.resident_tasks() != 0) {
    participants.policy =
        participants.resident_tasks() == plan.tasks ? Policy::gpu : Policy::automatic;
    return;
  }
  // No rows fit, but the Arrays are used enough to be worth pinning.
  setup.gpus.clear();
  participants.resident.clear();
  arrange_from_host_memory(plan, 0, setup);
}

void Planner::arrange_from_host_memory(const Plan& plan, std::uint64_t unpinned_bytes,
                                       RunSetup& setup) {
  const Placement& placement = setup.placement;
  // Pinning the buffer takes about as long as the whole job does on the CPU.
  if (plan.in_place && (placement.memory == Memory::pageable || unpinned_bytes != 0)) return;

  const bool warm = gpus_.pins() != nullptr;
  const double join = join_seconds(placement, unpinned_bytes);
  Advice advice{.standby = Standby{warm ? join : join + cold_start_seconds}};
  if (warm && unpinned_bytes == 0) {
    advice = advisor_.advise(plan, placement.memory, placement.staged, join);
    setup.advised = advice.sides;
  } else if (cold_seconds_.load() > cold_start_seconds) {
    // The runtime has been busy for as long as CUDA takes to start, so it is likely to go on.
    gpus_.start();
  }
  // With a task for each worker, all are claimed at once and nothing is left to call a GPU in for.
  if (advice.sides == Sides::cpu && (!advice.standby || plan.tasks <= options_.threads)) return;

  setup.gpus = warm ? gpus_.working() : gpus_.not_broken();
  if (setup.gpus.empty()) return;
  if (plan.in_place) keep_one_for_each_device(setup.gpus);
  setup.participants.policy = advice.sides == Sides::gpu ? Policy::gpu : Policy::automatic;
  setup.participants.learned = advice.rates;
  setup.participants.weighs_staging = placement.staged && advice.sides != Sides::gpu;
  setup.standby = advice.standby;
}

unsigned Planner::workers_for(const JobData& data, const RunOptions& options,
                              const RunSetup& setup) const {
  if (setup.participants.policy == Policy::gpu && !setup.placement.staged) return 0;
  unsigned workers = options_.threads;
  const unsigned cores = usable_cores();
  if (options_.cpu_backend == CpuBackend::tbb) workers = std::min(workers, cores);
  // A busy feeder that has to share a core misses its GPU's requests for a whole time slice.
  if (!setup.standby && workers <= cores &&
      !feeder_mostly_naps(data.plan(), options, setup.placement)) {
    workers = std::min(workers, cores - std::min(setup.participants.gpus, cores - 1));
  }
  return static_cast<unsigned>(std::min<std::uint64_t>(workers, data.plan().tasks));
}

void Planner::learn(const Plan& plan, const RunSetup& setup, const Outcome& outcome,
                    LinkBytes link) {
  if (setup.moving_costs) {
    const bool cached = setup.participants.resident_tasks() != 0;
    residency_.learn(plan, cached, outcome.seconds,
                     cached ? link.to_gpu + link.from_gpu
                            : static_cast<std::uint64_t>(setup.moving_costs->to_host));
  }
  if (setup.advised) {
    advisor_.learn(plan, setup.placement.memory, outcome);
  } else if (setup.standby) {
    cold_seconds_ += outcome.seconds;
  }
}

}  // namespace yoke::detail
