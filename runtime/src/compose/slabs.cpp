#include "compose/slabs.hpp"

#include <algorithm>

#include "transfer/array_state.hpp"

namespace yoke::detail {

std::uint64_t Slabs::bytes_of(const Stretch::Step& step, Range indices) {
  return indices.empty() ? 0 : step.loop->bytes() / step.loop->indices().size() * indices.size();
}

Slabs::Slabs(const Stretch& stretch, Cut cut, Phase phase, bool gives_way)
    : stretch_(stretch),
      cut_(cut),
      phase_(phase),
      gives_way_(gives_way),
      has_edge_seam_(stretch.periodic() && (cut.count > 1 || cut.stride != 0)),
      parts_(phase == Phase::slabs || has_edge_seam_ ? cut.count : cut.count - 1) {
  for (const Stretch::Field& field : stretch.fields()) {
    past_edge_.push_back(shares_.size());
    shares_.push_back({&field, 0});
  }
  for (std::size_t& use : past_edge_) {
    const Stretch::Field* const field = shares_[use].field;
    if (phase == Phase::slabs || !has_edge_seam_ || field->access.whole()) continue;
    use = shares_.size();
    shares_.push_back({field, cut.rows.end});
  }
  if (cut.stride == 0) return;
  strides_ = task_count(rows_of(0).size() + stretch.reach(), cut.stride);
  slide_.most_rows = stretch.reach() + lease_slots * cut.stride;
  slide_.leaving = [this](std::size_t use, std::uint64_t task) {
    return shares_[use].of(stride_of(task, stretch_.reach()));
  };
}

Range Slabs::Share::of(Range rows) const {
  const auto own = [this](std::uint64_t row) {
    return std::clamp(row - std::min(row, shift), field->rows.begin, field->rows.end);
  };
  return {own(rows.begin), own(rows.end)};
}

std::uint64_t Slabs::border(std::uint64_t slab) const {
  const std::uint64_t rows = cut_.rows.size();
  return cut_.rows.begin + rows / cut_.count * slab + std::min(slab, rows % cut_.count);
}

Range Slabs::rows_of(std::uint64_t part) const {
  const std::uint64_t next = border(part + 1);
  if (phase_ == Phase::slabs) return {border(part), next};
  return {next - stretch_.reach(), next + stretch_.reach()};
}

Range Slabs::indices_of(std::uint64_t part, const Stretch::Step& step) const {
  const std::uint64_t next = border(part + 1);
  if (phase_ == Phase::seams) return {next - step.lag, next + step.lag};
  return {border(part) + (has_edge_seam_ || part != 0 ? step.lag : 0),
          next - (has_edge_seam_ || part + 1 != cut_.count ? step.lag : 0)};
}

Range Slabs::stride_of(std::uint64_t task, std::uint64_t behind) const {
  const Range rows = rows_of(task / strides_);
  if (cut_.stride == 0) return rows;
  const auto front = [&](std::uint64_t strides) {
    const std::uint64_t moved = strides * cut_.stride;
    return rows.begin + std::min(moved - std::min(moved, behind), rows.size());
  };
  return {front(task % strides_), front(task % strides_ + 1)};
}

Plan Slabs::plan() const {
  Plan plan{.name = "chain",
            .tasks = parts_ * strides_,
            .per_lease_only = true,
            .max_claim = strides_,
            .max_lease = strides_};
  const auto nowhere = [](std::size_t /*use*/) { return nullptr; };
  for (const Stretch::Step& step : stretch_.steps()) {
    for (std::uint64_t part = 0; part < parts_; ++part) {
      for_each_side(step, indices_of(part, step), nowhere,
                    [&](Range some, void* const* /*at*/) { plan.bytes += bytes_of(step, some); });
    }
  }
  plan.task_bytes = task_count(plan.bytes, plan.tasks);
  for (const Share& share : shares_) {
    Access::Detail& access = plan.uses.emplace_back(share.field->access).detail;
    if (access.whole()) continue;
    access.wrapped = share.shift != 0;
    access.row_map = [this, &share](Range tasks) {
      return share.of({stride_of(tasks.begin, 0).begin, stride_of(tasks.end - 1, 0).end});
    };
  }
  return plan;
}

bool Slabs::has_gpu_body(bool emulated) const {
  return std::ranges::all_of(stretch_.steps(), [&](const Stretch::Step& step) {
    return step.loop->has_gpu_body(emulated);
  });
}

std::size_t Slabs::short_kernels(std::uint64_t task) const {
  // A GPU gets through this much in the time that the host takes over a launch.
  constexpr std::uint64_t short_kernel_bytes = 16 << 20;
  std::size_t kernels = 0;
  std::uint64_t bytes = 0;
  for (const Stretch::Step& step : stretch_.steps()) {
    const Range indices = intersect(task_indices(task, step), step.loop->indices());
    kernels += indices.empty() ? 0 : 1;
    bytes += bytes_of(step, indices);
  }
  return !stretch_.periodic() && bytes < kernels * short_kernel_bytes ? kernels : 0;
}

GpuBody Slabs::gpu_body(GpuContext& gpu) {
  // All the folds are in one block, so that they come back in one copy.
  struct Launch {
    Loop::Launcher launcher;
    std::size_t folds_at;
  };
  const std::span<const Stretch::Step> steps = stretch_.steps();
  // The launches of a slide never overlap.
  const std::size_t slots = cut_.stride != 0 ? 1 : std::min<std::uint64_t>(lease_slots, parts_);
  const auto launches = std::make_shared<std::vector<Launch>>();
  launches->reserve(steps.size());
  std::size_t bytes = 0;
  std::size_t edge_bytes = 0;
  for (const Stretch::Step& step : steps) {
    const Launch& added = launches->emplace_back(Launch{step.loop->launcher(gpu), bytes});
    bytes += round_up(slots * added.launcher.fold_bytes, gpu_alignment);
    edge_bytes = std::max(edge_bytes, added.launcher.edge_bytes);
  }
  std::byte* const edges = gpu.allocate<std::byte>(slots * edge_bytes).data();
  const DeviceSpan<std::byte> folds = gpu.zeroed<std::byte>(bytes);
  gpu.collect(folds, [=](std::span<const std::byte> all) {
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const auto& [launcher, folds_at] = (*launches)[at];
      steps[at].loop->merge_folds(all.subspan(folds_at, slots * launcher.fold_bytes));
    }
  });

  return [=, this](const Lease& lease) {
    begun_ = true;
    const std::size_t slot = lease.slot % slots;
    const LaunchKernel launch = launch_in_batches(short_kernels(lease.tasks.begin));
    const auto find = [&](std::size_t use) { return lease.uses.at(use); };
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const Launch& own = (*launches)[at];
      std::byte* const own_folds = folds.data() + own.folds_at + slot * own.launcher.fold_bytes;
      for_each_side(steps[at], task_indices(lease.tasks.begin, steps[at]), find,
                    [&](Range some, void* const* origins) {
                      own.launcher.launch(
                          some, origins,
                          {own_folds, edges + slot * edge_bytes, lease.stream, launch});
                    });
    }
  };
}

std::optional<std::size_t> Slabs::culprit() const {
  const Stretch::Step* const step = culprit_;
  return step != nullptr ? std::optional<std::size_t>(step - stretch_.steps().data())
                         : std::nullopt;
}

}  // namespace yoke::detail
