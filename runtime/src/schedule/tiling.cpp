#include "schedule/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/plan_bytes.hpp"
#include "schedule/guess.hpp"
#include "yoke/gpu.hpp"

namespace yoke::detail {
namespace {

/// Less work than this is not worth a task of its own.
constexpr std::uint64_t least_slab_traffic = 256 << 10;
/// Seams are a small part of the work if a slab has this many times the rows of a seam.
constexpr std::uint64_t seams_in_slab = 4;
/// Slabs take loops this deep even where that makes the seams a large part of them.
constexpr std::uint64_t least_useful_reach = 8;
/// Whoever shares the slabs takes about this many, so that all end together. Beside a GPU a
/// worker is slower than the rest, and needs smaller ones.
constexpr std::uint64_t slabs_for_each = 4;
constexpr std::uint64_t slabs_for_each_beside_gpus = 16;
/// The buffers of any run may take this much of a GPU beside its budget.
constexpr std::uint64_t least_buffer_bytes = 96 << 20;
/// A stop waits for the slab in hand. A GPU takes some tenths of a second over this much.
constexpr std::uint64_t most_slab_traffic = std::uint64_t{2} << 40;

/// The time for one crossing of the link, in which that share of the loops runs.
double crossing_seconds(const LoopsToTile& all, double share, std::uint64_t stride) {
  const double row = real(all.row_bytes) / guess::link_bytes;
  const double launches = share * real(all.loops) * real(all.rows) / real(stride);
  const double work =
      share * real(all.traffic) / guess::gpu_bytes + launches * guess::kernel_gap_seconds;
  // Nothing hides the first copy or the last, and there is little work while the window fills.
  const double ends = 2 * real(stride) + std::min(share * real(all.reach), real(all.rows)) / 2;
  return std::max(work, real(all.rows) * row) + ends * row;
}

}  // namespace

bool fits(const LoopsToTile& all, std::uint64_t gpus, GpuRoom room) {
  const std::uint64_t share = task_count(all.footprint - all.whole_bytes, gpus);
  const std::uint64_t seam =
      gpus == 1 ? 0 : std::max(share / 2 / seams_in_slab, least_useful_reach * all.row_bytes);
  return all.whole_bytes + share + seam <= room.for_arrays;
}

Plan as_one_job(const LoopsToTile& all, const std::string& bodies, std::uint64_t sides) {
  return {.name = "chain",
          .variant = std::to_string(std::bit_width(all.footprint)) + bodies,
          .tasks = 2 * sides,
          .task_bytes = task_count(all.traffic, 2 * sides)};
}

Policy policy_of(Choice choice) {
  return choice == Choice::cpu    ? Policy::cpu
         : choice == Choice::both ? Policy::dynamic
                                  : Policy::gpu;
}

Sample sample_of(const Advice& advice, double seconds, LinkBytes link) {
  const Choice choice = advice.decision.choice;
  Sample sample{.seconds = seconds,
                .used_gpus = choice != Choice::cpu,
                .link_bytes = real(link.to_gpu + link.from_gpu)};
  if (policy_of(choice) == Policy::gpu) {
    // Rows that come to stay cross only once, so their time says nothing of the GPU's speed.
    const double once = choice == Choice::cached ? sample.link_bytes / guess::link_bytes : 0;
    sample.costs.gpu_task =
        std::max(seconds - once, seconds / 100) * advice.job.gpus / real(advice.job.plan->tasks);
  }
  return sample;
}

Tiling::Tiling(const LoopsToTile& all, std::uint64_t workers, std::uint64_t gpus, GpuRoom room)
    : rows_(std::max<std::uint64_t>(all.rows, 1)) {
  // Several GPUs would each keep an even share, of which the workers take the last GPU's first.
  const bool may_keep = gpus == 1 || workers == 0;
  const bool slides = gpus != 0 && !(may_keep && fits(all, gpus, room));
  // Each side that the policy names gets a slab, however little the work. So does each task of a
  // loop, whose body may be slow.
  const std::uint64_t most_slabs =
      std::min(std::max({all.traffic / least_slab_traffic, gpus + 1, all.most_loop_tasks}), rows_);
  // A lone periodic slab has no end at which a sweep could begin.
  const std::uint64_t sides = workers == 1 && all.periodic ? 2 + gpus : workers + gpus;
  fewest_slabs_ = std::clamp<std::uint64_t>(sides, 1, most_slabs);
  if (fewest_slabs_ > 1) {
    const std::uint64_t each =
        workers != 0 && gpus != 0 ? slabs_for_each_beside_gpus : slabs_for_each;
    // A GPU that keeps its rows keeps its slab.
    if (workers != 0 || slides) most_multiple_ = std::min(most_slabs / fewest_slabs_, each);
    const std::uint64_t deepest = rows_ / fewest_slabs_ / 2;
    most_reach =
        std::min(deepest, std::max(deepest / most_multiple_ / seams_in_slab, least_useful_reach));
  } else if (slides && all.periodic) {
    most_reach = rows_ / 2;
  }
  if (slides) {
    slide(all, room, may_keep ? 1 - real(room.for_arrays) / real(all.footprint) : 1);
  } else {
    most_traffic = most_slab_traffic * std::min<std::uint64_t>(fewest_slabs_, 1024);
  }
}

std::uint64_t Tiling::slabs(std::uint64_t reach) const {
  const std::uint64_t best_rows = std::max<std::uint64_t>(2 * reach * seams_in_slab, 1);
  return fewest_slabs_ *
         std::clamp<std::uint64_t>(rows_ / fewest_slabs_ / best_rows, 1, most_multiple_);
}

/// The window holds a stretch's reach, and a stride for each lease in flight. So a deeper stretch
/// crosses the link less often, but has shorter kernels.
void Tiling::slide(const LoopsToTile& all, GpuRoom room, double outside) {
  const std::uint64_t buffers =
      std::min(room.on_device, std::max(room.for_arrays, least_buffer_bytes));
  const std::uint64_t room_rows = (buffers - std::min(buffers, all.whole_bytes)) / all.row_bytes;
  // The seam at a periodic edge also has the rows beyond the edge.
  const std::uint64_t reaches = all.periodic ? 2 : 1;
  const std::uint64_t window = room_rows >= reaches * rows_ ? no_limit : room_rows;
  const std::uint64_t deepest = std::min(
      most_reach.value_or(0), (window - std::min<std::uint64_t>(window, lease_slots)) / reaches);
  // Each stretch begins with a lag and ends with a halo of its own.
  const std::uint64_t ends = 2 * task_count(all.reach, all.loops);
  most_reach.reset();
  if (window < lease_slots || (deepest < all.reach && deepest <= ends)) return;

  // Stretches of one depth do best, since a shallow one would still move every row.
  const std::uint64_t fewest = deepest >= all.reach ? 1 : task_count(all.reach, deepest - ends);
  double best = INFINITY;
  for (std::uint64_t crossings = fewest; crossings <= 2 * fewest; ++crossings) {
    const std::uint64_t reach =
        crossings == 1 ? all.reach : task_count(all.reach, crossings) + ends;
    // A stretch moves every row. Loops that run one by one move only what does not fit, but each
    // time.
    if (reach > deepest || outside * real(all.traffic) < 1.5 * real(crossings * all.footprint))
      continue;
    const std::uint64_t longest = std::min((window - reaches * reach) / lease_slots, rows_ + reach);
    for (std::uint64_t rows = longest; rows != 0; rows = rows * 3 / 4) {
      const double seconds = real(crossings) * crossing_seconds(all, 1 / real(crossings), rows);
      if (seconds >= best) continue;
      best = seconds;
      most_reach = reach;
      stride = rows;
    }
  }
}

}  // namespace yoke::detail
