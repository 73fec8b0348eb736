#include "compose/tiler.hpp"

#include <spdlog/logger.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/seconds.hpp"

namespace yoke::detail {
namespace {

/// Less work than this is not worth a task of its own.
constexpr std::uint64_t least_slab_traffic = 256 << 10;
/// Seams are a small part of the work if a slab has this many times the rows of a seam.
constexpr std::uint64_t seams_in_slab = 4;
/// With so many slabs, the copy of the first and of the last, which nothing hides, count for
/// little.
constexpr std::uint64_t streamed_slabs = 16;
/// The buffers of any run may take this much of a GPU beside its budget.
constexpr std::uint64_t least_buffer_bytes = 96 << 20;

/// A stop waits for the slab in hand. A GPU takes some tenths of a second over this much.
constexpr std::uint64_t most_slab_traffic = std::uint64_t{2} << 40;
/// Slabs take loops this deep even where that makes the seams a large part of them.
constexpr std::uint64_t least_useful_reach = 8;

bool fits(const Stretch& all, GpuRoom room, std::uint64_t gpus) {
  const std::uint64_t share = task_count(all.footprint() - all.whole_bytes(), gpus);
  const std::uint64_t seam =
      gpus == 1 ? 0 : std::max(share / 2 / seams_in_slab, least_useful_reach * all.row_bytes());
  return all.whole_bytes() + share + seam <= room.for_arrays;
}

}  // namespace

void Tiler::run() {
  while (!left().empty()) {
    if (!left().front()->can_be_tiled() || !lets_loops_stride(run_.options())) {
      run_whole(std::nullopt);
    } else if (const Stretch all(left());
               all.steps().size() < 2 || all.traffic() <= all.footprint()) {
      // No row is used twice, or the loops leave out many of the rows between theirs.
      for (std::size_t step = 0; step < std::max<std::size_t>(all.steps().size(), 1); ++step)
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

/// To the cost model the loops are one job, with a task for each slab that the sides would share.
void Tiler::run_automatically(const Stretch& all) {
  std::set<std::string_view> bodies;
  for (const Stretch::Step& step : all.steps()) bodies.insert(step.loop->code().name);
  Plan plan{.name = "chain",
            .variant = std::to_string(std::bit_width(all.footprint())),
            .tasks = std::uint64_t{2} * (engine_.options.threads + engine_.gpus.size())};
  for (const std::string_view body : bodies) plan.variant += body;
  plan.task_bytes = task_count(all.traffic(), plan.tasks);

  Advice advice = engine_.planner.model().advise(prospect_of(all, plan));
  advice.on_call = false;
  if (advice.start_gpus) engine_.gpus.start();
  const Choice choice = advice.decision.choice;
  const Clock::time_point start = Clock::now();
  sample_ = {};
  run_under(all, choice == Choice::cpu    ? Policy::cpu
                 : choice == Choice::both ? Policy::dynamic
                                          : Policy::gpu);
  if (choice != Choice::cpu && !sample_.used_gpus) return;
  sample_.seconds = in_seconds(Clock::now() - start);
  if (choice == Choice::gpu)
    sample_.costs.gpu_task = sample_.seconds * advice.job.gpus / static_cast<double>(plan.tasks);
  engine_.planner.model().learn(advice, sample_);
}

Prospect Tiler::prospect_of(const Stretch& all, const Plan& plan) const {
  const std::size_t gpus = engine_.gpus.not_broken().size();
  Prospect job{.plan = &plan,
               .workers = static_cast<double>(engine_.planner.most_workers(plan)),
               .gpus = static_cast<double>(gpus),
               .cold = engine_.gpus.pins() == nullptr,
               .reuse = static_cast<double>(all.traffic()) /
                        static_cast<double>(std::max<std::uint64_t>(all.footprint(), 1))};
  job.cacheable = !job.cold && fits(all, room_for(all), gpus);
  for (const Stretch::Field& field : all.fields()) {
    const Bytes& memory = field.access.memory;
    count_array(*memory.array, items_of(field.rows, field.row_bytes(), memory.size), true, job);
  }
  return job;
}

void Tiler::run_under(const Stretch& all, Policy policy) {
  if (policy != Policy::cpu && run_.may_do_without_gpu() && !run_.can_have_gpu())
    policy = Policy::cpu;
  const Cut cut = cut_for(all, policy);
  // Of several GPUs, one might give way after another had begun.
  const bool gives_way = run_.policy() == Policy::automatic && engine_.gpus.size() == 1;
  const Range rows = all.rows();
  const std::size_t end = in_hand_.begin + all.steps().size();
  while (in_hand_.begin < end) {
    const Stretch stretch(cut.most_reach ? left().first(end - in_hand_.begin) : Loops(),
                          cut.most_reach.value_or(0),
                          most_slab_traffic * std::min(cut.fewest_slabs, streamed_slabs));
    if (stretch.steps().size() < 2) {
      run_whole(policy == Policy::cpu ? Side::cpu : Side::gpu);
      continue;
    }
    in_hand_.end = in_hand_.begin + stretch.steps().size();
    // The slabs that are in flight take the room of the Arrays' windows.
    for (const Stretch::Field& field : stretch.fields()) {
      if (!cut.resident)
        engine_.arrays->release(*field.access.memory.array,
                                [&](const Transfer& transfer) { run_.transferred(transfer); });
    }
    const std::uint64_t best_rows = std::max<std::uint64_t>(2 * stretch.reach() * seams_in_slab, 1);
    const std::uint64_t count =
        cut.fewest_slabs *
        std::clamp<std::uint64_t>(rows.size() / cut.fewest_slabs / best_rows, 1, cut.most_multiple);
    for (const Slabs::Phase phase : {Slabs::Phase::slabs, Slabs::Phase::seams}) {
      Slabs slabs(stretch, rows, count, phase, cut.resident, gives_way);
      run_slabs(slabs, policy);
      if (count == 1 || stretch.reach() == 0) break;
    }
    in_hand_.begin = in_hand_.end;
  }
}

Tiler::Cut Tiler::cut_for(const Stretch& all, Policy policy) const {
  const std::uint64_t gpus = policy == Policy::cpu ? 0 : engine_.gpus.await_working().size();
  const std::uint64_t workers =
      policy == Policy::gpu ? 0 : engine_.planner.most_workers({.tasks = max_tasks});
  const std::uint64_t rows = std::max<std::uint64_t>(all.rows().size(), 1);
  // Each side that the policy names gets a slab, however little the work. So does each task of a
  // loop, whose body may be slow.
  std::uint64_t most_slabs = std::max(all.traffic() / least_slab_traffic, gpus + 1);
  for (const Stretch::Step& step : all.steps())
    most_slabs = std::max(most_slabs, step.loop->tasks());
  most_slabs = std::min(most_slabs, rows);
  Cut cut{.fewest_slabs = std::clamp<std::uint64_t>(workers + gpus, 1, most_slabs)};
  if (cut.fewest_slabs > 1) {
    // Workers take several slabs each, so that they end together. A GPU keeps its own.
    if (workers != 0) cut.most_multiple = std::min<std::uint64_t>(most_slabs / cut.fewest_slabs, 4);
    const std::uint64_t deepest = rows / cut.fewest_slabs / 2;
    cut.most_reach =
        std::min(deepest, std::max<std::uint64_t>(deepest / 2 / seams_in_slab, least_useful_reach));
  }
  if (gpus == 0) return cut;
  const GpuRoom room = room_for(all);
  return fits(all, room, gpus) ? cut : cut_to_stream(all, cut, room);
}

Tiler::Cut Tiler::cut_to_stream(const Stretch& all, Cut shared, GpuRoom room) const {
  const std::uint64_t rows = all.rows().size();
  const std::uint64_t buffers =
      std::min(room.on_device, std::max(room.for_arrays, least_buffer_bytes));
  // Transfers makes each buffer a sixteenth larger than its first lease needs.
  const std::uint64_t slab_rows =
      (buffers - std::min(buffers, all.whole_bytes())) / lease_slots / 9 * 8 / all.row_bytes();
  if (slab_rows == 0 || rows == 0) return {.most_reach = std::nullopt};
  Cut cut{.fewest_slabs = std::max(shared.fewest_slabs, task_count(rows, slab_rows)),
          .resident = false};
  cut.most_multiple = task_count(std::min(rows, streamed_slabs), cut.fewest_slabs);
  if (cut.fewest_slabs > 1) cut.most_reach = rows / cut.fewest_slabs / 2;

  // A stretch moves every row, and those of the seams twice. Loops that run one by one move only
  // what does not fit, but each time.
  const Stretch first(left().first(all.steps().size()), cut.most_reach.value_or(0));
  const double outside =
      1 - static_cast<double>(room.for_arrays) / static_cast<double>(all.footprint());
  if (outside * static_cast<double>(first.traffic()) < 1.5 * static_cast<double>(first.footprint()))
    cut.most_reach.reset();
  return cut;
}

GpuRoom Tiler::room_for(const Stretch& all) const try {
  GpuRoom least{all.footprint(), ~std::uint64_t{0}};
  for (Gpu* gpu : engine_.gpus.working()) {
    const auto is_there = [&](const Stretch::Field& field) {
      return field.access.memory.array->window(gpu->index()).bytes.size() >=
             field.rows.size() * field.row_bytes();
    };
    if (std::ranges::all_of(all.fields(), is_there)) continue;  // To ask the device is slow.
    const GpuRoom room = engine_.arrays->room(*gpu, all.footprint());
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
  sample_.used_gpus = sample_.used_gpus || !part.gpus.empty();
  sample_.link_bytes += static_cast<double>(part.link.to_gpu + part.link.from_gpu);
}

}  // namespace yoke::detail
