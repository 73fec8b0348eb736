#include "compose/tiler.hpp"

#include <spdlog/logger.h>

#include <algorithm>
#include <set>

#include "base/seconds.hpp"

namespace yoke::detail {

void Tiler::run() {
  while (!left().empty()) {
    if (!left().front()->can_be_tiled() || !lets_loops_stride(run_.options())) {
      run_whole(std::nullopt);
      continue;
    }
    const Stretch all(left());
    sizes_ = all.sizes();
    room_.reset();
    if (sizes_.loops < 2 || sizes_.traffic <= sizes_.footprint) {
      // No row is used twice, or the loops leave out many of the rows between theirs.
      for (std::size_t step = 0; step < std::max<std::size_t>(sizes_.loops, 1); ++step)
        run_whole(std::nullopt);
    } else if (run_.may_do_without_gpu() && !is_open_to_gpus(all)) {
      run_under(all, Policy::cpu);
    } else if (run_.policy() == Policy::automatic) {
      run_automatically(all);
    } else {
      run_under(all, run_.policy());
    }
  }
}

bool Tiler::is_open_to_gpus(const Stretch& all) const {
  const std::vector<Gpu*> gpus = engine_.gpus.not_broken();
  return !gpus.empty() && std::ranges::none_of(gpus, &Gpu::busy) &&
         std::ranges::all_of(all.steps(), [&](const Stretch::Step& step) {
           return engine_.planner.suits_gpus(*step.loop);
         });
}

void Tiler::run_automatically(const Stretch& all) {
  std::set<std::string_view> bodies;
  for (const Stretch::Step& step : all.steps()) bodies.insert(step.loop->code().name);
  std::string names;
  for (const std::string_view body : bodies) names += body;
  const Plan plan = as_one_job(sizes_, names, engine_.options.threads + engine_.gpus.size());
  Advice advice = engine_.planner.model().advise(prospect_of(all, plan));
  advice.on_call = false;
  if (advice.start_gpus) engine_.gpus.start();
  const Clock::time_point start = Clock::now();
  used_gpus_ = false;
  link_ = {};
  run_under(all, policy_of(advice.decision.choice));
  if (advice.decision.choice != Choice::cpu && !used_gpus_) return;
  engine_.planner.model().learn(advice, sample_of(advice, in_seconds(Clock::now() - start), link_));
}

Prospect Tiler::prospect_of(const Stretch& all, const Plan& plan) {
  const std::size_t gpus = engine_.gpus.not_broken().size();
  Prospect job{.plan = &plan,
               .workers = static_cast<double>(engine_.planner.most_workers(plan)),
               .gpus = static_cast<double>(gpus),
               .cold = engine_.gpus.pins() == nullptr,
               .reuse = static_cast<double>(sizes_.traffic) /
                        static_cast<double>(std::max<std::uint64_t>(sizes_.footprint, 1))};
  job.cacheable = !job.cold && fits(sizes_, gpus, room_for(all));
  for (const Stretch::Field& field : all.fields()) {
    const Bytes& memory = field.access.memory;
    count_array(*memory.array, items_of(field.rows, field.access.row_bytes(), memory.size), true,
                job);
  }
  return job;
}

void Tiler::run_under(const Stretch& all, Policy policy) {
  if (policy != Policy::cpu && run_.may_do_without_gpu() && !run_.can_have_gpu())
    policy = Policy::cpu;
  const std::uint64_t gpus = policy == Policy::cpu ? 0 : engine_.gpus.await_working().size();
  const std::uint64_t workers =
      policy == Policy::gpu ? 0 : engine_.planner.most_workers({.tasks = max_tasks});
  const Tiling tiling(sizes_, workers, gpus, gpus != 0 ? room_for(all) : GpuRoom{});
  if (tiling.most_reach >= sizes_.reach && tiling.most_traffic >= sizes_.traffic)
    return run_stretch(all, all.rows(), tiling, policy);

  const std::size_t end = in_hand_.begin + sizes_.loops;
  while (in_hand_.begin < end) {
    const Stretch stretch(tiling.most_reach ? left().first(end - in_hand_.begin) : Loops(),
                          tiling.most_reach.value_or(0), tiling.most_traffic);
    if (stretch.steps().size() < 2) {
      run_whole(policy == Policy::cpu ? Side::cpu : Side::gpu);
    } else {
      run_stretch(stretch, all.rows(), tiling, policy);
    }
  }
}

void Tiler::run_stretch(const Stretch& stretch, Range rows, const Tiling& tiling, Policy policy) {
  in_hand_.end = in_hand_.begin + stretch.steps().size();
  // The windows that slide take the room of the Arrays' own.
  for (const Stretch::Field& field : stretch.fields()) {
    if (tiling.stride == 0) break;
    engine_.arrays->release(*field.access.memory.array,
                            [&](const Transfer& transfer) { run_.transferred(transfer); });
  }
  // Of several GPUs, one might give way after another had begun.
  const bool gives_way = run_.policy() == Policy::automatic && engine_.gpus.size() == 1;
  for (const Slabs::Phase phase : {Slabs::Phase::slabs, Slabs::Phase::seams}) {
    Slabs slabs(stretch, {rows, tiling.slabs(stretch.reach()), tiling.stride}, phase, gives_way);
    if (slabs.parts() != 0) run_slabs(slabs, policy);
    if (stretch.reach() == 0) break;
  }
  in_hand_.begin = in_hand_.end;
}

GpuRoom Tiler::room_for(const Stretch& all) {
  if (!room_) room_ = ask_for_room(all);
  return *room_;
}

GpuRoom Tiler::ask_for_room(const Stretch& all) const try {
  GpuRoom least{sizes_.footprint, ~std::uint64_t{0}};
  for (Gpu* gpu : engine_.gpus.working()) {
    const auto is_there = [&](const Stretch::Field& field) {
      return field.access.memory.array->window(gpu->index()).bytes.size() >=
             field.rows.size() * field.access.row_bytes();
    };
    if (std::ranges::all_of(all.fields(), is_there)) continue;  // To ask the device is slow.
    const GpuRoom room = engine_.arrays->room(*gpu, sizes_.footprint);
    least = {std::min(least.for_arrays, room.for_arrays),
             std::min(least.on_device, room.on_device)};
  }
  return least;
} catch (const GpuError&) {
  return {};  // The loops then run one by one, and the first deals with the failure.
}

void Tiler::run_whole(std::optional<Side> favoured) {
  in_hand_.end = in_hand_.begin + 1;
  count(run_.run_part(left().front(), run_.policy(), favoured));
  in_hand_.begin = in_hand_.end;
}

void Tiler::run_slabs(Slabs& slabs, Policy policy) try {
  const std::shared_ptr<AnyWorkload> part(std::shared_ptr<void>(), &slabs);
  try {
    return count(run_.run_part(part, policy));
  } catch (const Error& error) {
    if (slabs.begun() || policy != Policy::gpu || !run_.may_do_without_gpu() || run_.stopped())
      throw;
    const bool is_fault = dynamic_cast<const GpuError*>(&error) != nullptr;
    engine_.options.logger->log(is_fault ? spdlog::level::warn : spdlog::level::debug,
                                "the CPU takes over some loops of a chain: {}", error.what());
  }
  count(run_.run_part(part, Policy::cpu));
} catch (...) {
  if (const std::optional<std::size_t> step = slabs.culprit()) culprit_ = in_hand_.begin + *step;
  throw;
}

void Tiler::count(const Report& part) {
  used_gpus_ = used_gpus_ || !part.gpus.empty();
  link_.to_gpu += part.link.to_gpu;
  link_.from_gpu += part.link.from_gpu;
}

}  // namespace yoke::detail
