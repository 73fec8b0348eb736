#include "compose/slabs.hpp"

#include <algorithm>
#include <deque>

#include "transfer/array_state.hpp"

namespace yoke::detail {
namespace {

/// The rows between the first and the last loop of a sweep, which should stay in a core's caches.
constexpr std::uint64_t sweep_window_bytes = 4 << 20;
/// How far a sweep moves at a time. Less would spend too long on calling each loop.
constexpr std::uint64_t sweep_stride_bytes = 128 << 10;

/// Where a step's uses are, given where the stretch's fields are.
template <class Find>
std::array<void*, max_uses> origins_for(const Stretch::Step& step, Find find) {
  std::array<void*, max_uses> origins{};
  for (std::size_t use = 0; use < step.loop->uses().size(); ++use)
    origins.at(use) = find(step.fields.at(use));
  return origins;
}

}  // namespace

/// Runs a task on a core. Several loops *sweep* down its rows together, each at its lag, so that a
/// row comes from memory once for all of them.
class Slabs::Sweeper final : public CpuBody {
 public:
  Sweeper(Slabs& slabs, Side side)
      : slabs_(slabs),
        steps_(slabs.stretch_.steps()),
        window_(sweep_window_bytes / slabs.stretch_.row_bytes()),
        stride_(task_count(sweep_stride_bytes, slabs.stretch_.row_bytes())),
        left_(steps_.size()) {
    for (const Stretch::Step& step : steps_) runners_.emplace_back(*step.loop, side);
  }

  void run(const Claim& claim) override {
    slabs_.begun_ = true;
    for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end; ++task) {
      for (std::size_t step = 0; step < steps_.size(); ++step)
        left_[step] = slabs_.indices_of(task, steps_[step]);
      for (Range group; group.end < steps_.size();) {
        group.begin = group.end;
        while (group.end < steps_.size() &&
               steps_[group.end].lag - steps_[group.begin].lag <= window_)
          ++group.end;
        sweep(group, slabs_.rows_of({task, task + 1}), claim);
      }
    }
  }

  void merge() override { std::ranges::for_each(runners_, &Loop::Runner::merge); }

 private:
  void sweep(Range group, Range rows, const Claim& claim) {
    const std::uint64_t first_lag = steps_[group.begin].lag;
    const std::uint64_t end = rows.end + steps_[group.end - 1].lag - first_lag;
    for (std::uint64_t front = rows.begin; front < end && !claim.cancelled();) {
      front += stride_;
      for (std::size_t step = group.begin; step < group.end; ++step) {
        const std::uint64_t behind = std::min(front, steps_[step].lag - first_lag);
        const Range indices = intersect(left_[step], {0, front - behind});
        if (indices.empty()) continue;
        left_[step].begin = indices.end;
        run_step(step, indices, claim);
      }
    }
  }

  void run_step(std::size_t step, Range indices, const Claim& claim) try {
    const auto find = [&](std::size_t field) { return claim.data<void>(field); };
    runners_[step].run_indices(indices, origins_for(steps_[step], find).data(), claim);
  } catch (...) {
    const Stretch::Step* none = nullptr;
    slabs_.culprit_.compare_exchange_strong(none, &steps_[step]);
    throw;
  }

  Slabs& slabs_;
  std::span<const Stretch::Step> steps_;
  std::uint64_t window_;
  std::uint64_t stride_;
  std::vector<Range> left_;  ///< The indices that each step has yet to run in the task.
  std::deque<Loop::Runner> runners_;
};

Slabs::Slabs(const Stretch& stretch, Range rows, std::uint64_t count, Phase phase, bool resident,
             bool gives_way)
    : stretch_(stretch),
      rows_(rows),
      count_(count),
      phase_(phase),
      resident_(resident),
      gives_way_(gives_way) {}

std::uint64_t Slabs::border(std::uint64_t slab) const {
  return rows_.begin + rows_.size() / count_ * slab + std::min(slab, rows_.size() % count_);
}

Range Slabs::rows_of(Range tasks) const {
  if (phase_ == Phase::slabs) return {border(tasks.begin), border(tasks.end)};
  return {border(tasks.begin + 1) - stretch_.reach(), border(tasks.end) + stretch_.reach()};
}

Range Slabs::indices_of(std::uint64_t task, const Stretch::Step& step) const {
  const std::uint64_t next = border(task + 1);
  if (phase_ == Phase::seams)
    return intersect(step.loop->indices(), {next - step.lag, next + step.lag});
  return intersect(step.loop->indices(), {border(task) + (task == 0 ? 0 : step.lag),
                                          next - (task + 1 == count_ ? 0 : step.lag)});
}

Plan Slabs::plan() const {
  Plan plan{
      .name = "chain", .tasks = tasks(), .per_lease_only = true, .max_claim = 1, .max_lease = 1};
  for (const Stretch::Step& step : stretch_.steps()) {
    std::uint64_t indices = 0;
    for (std::uint64_t task = 0; task < plan.tasks; ++task)
      indices += indices_of(task, step).size();
    if (indices != 0) plan.bytes += step.loop->bytes() / step.loop->indices().size() * indices;
  }
  plan.task_bytes = task_count(plan.bytes, plan.tasks);
  for (const Stretch::Field& field : stretch_.fields()) {
    Access::Detail& access = plan.uses.emplace_back(field.access).detail;
    if (field.whole()) continue;
    access.row_map = [this, touched = field.rows](Range tasks) {
      const Range rows = rows_of(tasks);
      return Range{std::clamp(rows.begin, touched.begin, touched.end),
                   std::clamp(rows.end, touched.begin, touched.end)};
    };
  }
  return plan;
}

bool Slabs::has_gpu_body(bool emulated) const {
  return std::ranges::all_of(stretch_.steps(), [&](const Stretch::Step& step) {
    return step.loop->has_gpu_body(emulated);
  });
}

std::unique_ptr<CpuBody> Slabs::cpu_body(Side side) {
  return std::make_unique<Sweeper>(*this, side);
}

GpuBody Slabs::gpu_body(GpuContext& gpu) {
  // All the folds are in one block, so that they come back in one copy.
  struct Launch {
    Loop::Launcher launcher;
    std::size_t folds_at;
  };
  const std::span<const Stretch::Step> steps = stretch_.steps();
  const std::size_t slots = std::min<std::uint64_t>(lease_slots, tasks());
  const auto launches = std::make_shared<std::vector<Launch>>();
  launches->reserve(steps.size());
  std::size_t bytes = 0;
  for (const Stretch::Step& step : steps) {
    const Launch& added = launches->emplace_back(Launch{step.loop->launcher(gpu), bytes});
    bytes += round_up(slots * added.launcher.fold_bytes, gpu_alignment);
  }
  const DeviceSpan<std::byte> folds = gpu.zeroed<std::byte>(bytes);
  gpu.collect(folds, [=](std::span<const std::byte> all) {
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const auto& [launcher, folds_at] = (*launches)[at];
      steps[at].loop->merge_folds(all.subspan(folds_at, slots * launcher.fold_bytes));
    }
  });

  return [=, this](const Lease& lease) {
    begun_ = true;
    const auto find = [&](std::size_t field) { return lease.uses.at(field); };
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const auto& [launcher, folds_at] = (*launches)[at];
      const Range indices = indices_of(lease.tasks.begin, steps[at]);
      if (indices.empty()) continue;
      launcher.launch(indices, origins_for(steps[at], find).data(),
                      folds.data() + folds_at + lease.slot * launcher.fold_bytes, lease.stream);
    }
  };
}

std::optional<std::size_t> Slabs::culprit() const {
  const Stretch::Step* const step = culprit_;
  return step != nullptr ? std::optional<std::size_t>(step - stretch_.steps().data())
                         : std::nullopt;
}

}  // namespace yoke::detail
