// Runs a chain's slabs and seams on a core, in an order that keeps their rows in its cache.
#include <algorithm>
#include <optional>

#include "compose/slabs.hpp"

namespace yoke::detail {
namespace {

/// What lies between the first and the last loop of a sweep should stay in a core's own cache. Rows
/// that are too large for that, and cannot be cut, still gain from the cache that the cores share.
constexpr std::uint64_t own_cache_bytes = 1 << 20;
constexpr std::uint64_t shared_cache_bytes = 4 << 20;
/// With fewer rows of lag than this in a sweep, memory is still the limit.
constexpr std::uint64_t useful_lag = 8;
/// The rows that a sweep has in hand beside its lag: the halos, and the row at its front.
constexpr std::uint64_t rows_in_hand = 3;
/// How far a sweep moves at a time. Less would spend too long on calling each loop.
constexpr std::uint64_t stride_bytes = 64 << 10;

/// Several loops *sweep* down the rows together, each at its lag, so that a row comes from memory
/// once for all of them. Where the loops allow it, a sweep takes only a *band* of the second axis,
/// along which each loop then lags too.
struct SweepShape {
  SweepShape(const Stretch& stretch, bool may_band) {
    const std::uint64_t row = stretch.row_bytes();
    const std::uint64_t bands = task_count((useful_lag + rows_in_hand) * row, own_cache_bytes);
    const std::optional<std::uint64_t> halo = may_band ? stretch.second_halo() : std::nullopt;
    std::uint64_t held = row;
    if (bands > 1 && halo) {
      for (const Stretch::Step& step : stretch.steps())
        lines = hull(lines, step.loop->grid().grid.axis(step.loop->grid().rank, 1));
      // A band much narrower than its skew would hold little but the skew.
      band = std::max({lines.size() / bands, useful_lag * *halo, std::uint64_t{1}});
      skew = *halo;
      lag = useful_lag;
      held = task_count(row, task_count(std::max(lines.size(), band), band));
    } else {
      lag = (bands > 1 ? shared_cache_bytes : own_cache_bytes) / row;
    }
    stride = task_count(stride_bytes, held);
    // Each stride near a periodic edge copies all of a halo.
    for (const Stretch::Step& step : stretch.steps()) {
      for (const std::size_t use : step.loop->wraps())
        stride = std::max(stride, step.loop->uses()[use].detail.halo);
    }
  }

  std::uint64_t lag;
  std::uint64_t stride;
  Range lines{};
  std::uint64_t band = 0;  ///< 0 for whole rows.
  std::uint64_t skew = 0;
};

}  // namespace

class Slabs::Sweeper final : public CpuBody {
 public:
  Sweeper(Slabs& slabs, Side side)
      : slabs_(slabs),
        steps_(slabs.stretch_.steps()),
        side_(side),
        shape_(slabs.stretch_, true),
        runners_(steps_.size()),
        left_(steps_.size()) {}

  void run(const Claim& claim) override {
    slabs_.begun_ = true;
    const Range tasks = claim.tasks();
    if (side_ == Side::gpu) {  // As a real one does.
      for (std::size_t step = 0; step < steps_.size(); ++step)
        run_step(step, slabs_.task_indices(tasks.begin, steps_[step]), std::nullopt, claim);
      return;
    }
    for (std::uint64_t task = tasks.begin; task < tasks.end; task += slabs_.strides_)
      run_part(task / slabs_.strides_, claim);
  }

  void merge() override {
    for (std::optional<Loop::Runner>& runner : runners_) {
      if (runner) runner->merge();
    }
  }

 private:
  void run_part(std::uint64_t part, const Claim& claim) {
    // At a periodic edge a loop gathers whole rows, which it would do again for each band.
    const bool is_edge = slabs_.rows_of(part).end > slabs_.cut_.rows.end;
    const SweepShape shape = is_edge ? SweepShape(slabs_.stretch_, false) : shape_;
    // With no seam there, a loop's first rows need the last ones of the loop before it.
    const bool can_sweep = !slabs_.stretch_.periodic() || slabs_.has_edge_seam_;
    for (Range group; group.end < steps_.size();) {
      group = {group.end, group.end + 1};
      while (can_sweep && group.end < steps_.size() && lag_in(group, group.end) < shape.lag)
        ++group.end;
      if (shape.band == 0) {
        sweep(part, group, shape, std::nullopt, claim);
        continue;
      }
      const std::uint64_t end = shape.lines.end + group.size() * shape.skew;
      for (std::uint64_t first = shape.lines.begin; first < end; first += shape.band)
        sweep(part, group, shape, Range{first, first + shape.band}, claim);
    }
  }

  [[nodiscard]] std::uint64_t lag_in(Range group, std::size_t step) const {
    return steps_[step].lag - steps_[group.begin].lag;
  }

  static Range behind(Range range, std::uint64_t lag) {
    return {range.begin - std::min(range.begin, lag), range.end - std::min(range.end, lag)};
  }

  void sweep(std::uint64_t part, Range group, const SweepShape& shape, std::optional<Range> band,
             const Claim& claim) {
    for (std::size_t step = group.begin; step < group.end; ++step)
      left_[step] = slabs_.indices_of(part, steps_[step]);
    const Range rows = slabs_.rows_of(part);
    const std::uint64_t end = rows.end + lag_in(group, group.end - 1);
    for (std::uint64_t front = rows.begin; front < end && !claim.cancelled();) {
      front += shape.stride;
      for (std::size_t step = group.begin; step < group.end; ++step) {
        const Range indices = intersect(left_[step], behind({0, front}, lag_in(group, step)));
        if (indices.empty()) continue;
        left_[step].begin = indices.end;
        const std::uint64_t skew = (step - group.begin) * shape.skew;
        run_step(step, indices, band ? std::optional(behind(*band, skew)) : band, claim);
      }
    }
  }

  void run_step(std::size_t step, Range indices, std::optional<Range> lines,
                const Claim& claim) try {
    Loop& loop = *steps_[step].loop;
    const LoopTasks& grid = loop.grid();
    const auto find = [&](std::size_t use) { return claim.data<void>(use); };
    slabs_.for_each_side(steps_[step], indices, find, [&](Range some, void* const* origins) {
      Box box = grid.box_of(some);
      if (lines) box = box.with(grid.rank, 1, intersect(box.axis(grid.rank, 1), *lines));
      if (box.size() == 0) return;
      std::optional<Loop::Runner>& runner = runners_[step];
      (runner ? *runner : runner.emplace(loop, side_)).run_box(box, origins, edge_, claim);
    });
  } catch (...) {
    const Stretch::Step* none = nullptr;
    slabs_.culprit_.compare_exchange_strong(none, &steps_[step]);
    throw;
  }

  Slabs& slabs_;
  std::span<const Stretch::Step> steps_;
  Side side_;
  SweepShape shape_;
  std::vector<std::optional<Loop::Runner>> runners_;
  std::vector<Range> left_;  ///< The indices that each step has yet to run in the sweep.
  EdgeMemory edge_;
};

std::unique_ptr<CpuBody> Slabs::cpu_body(Side side) {
  return std::make_unique<Sweeper>(*this, side);
}

}  // namespace yoke::detail
