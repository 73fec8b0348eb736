// Solvers in a chain, beside the same loops one by one and as plain loops. Each run starts from the
// same fields, and a time is that of one step.
#include <cmath>
#include <cstring>

#include "bench/array_peers.hpp"
#include "bench/bench.hpp"
#include "bench/plain_solvers.hpp"
#include "bench/smoothed.hpp"
#include "examples/solvers/fdtd.hpp"
#include "examples/solvers/heat3d.hpp"
#include "examples/solvers/water.hpp"

namespace yoke::bench {

struct Smooth {
  YOKE_HD void operator()(std::uint64_t y, std::uint64_t x, Tile<const float> in,
                          Tile<float> out) const {
    out(y, x) = smoothed(in, y, x);
  }
};

struct PassOn {
  YOKE_HD void operator()(std::uint64_t y, std::uint64_t x, Tile<const float> in,
                          Tile<float> out) const {
    out(y, x) = 0.5F * out(y, x) + 0.25F * (in(y - 1, x) + in(y + 1, x));
  }
};

struct Untouched {
  YOKE_HD void operator()(std::uint64_t /*row*/, Tile<const float> /*field*/) const {}
};

namespace {

using Fields = std::vector<Array<float>>;
/// It gives the residual of a step, once that is wanted.
using Residual = std::function<float()>;

struct Solver {
  const char* name;
  unsigned fields;
  unsigned axes;
  Residual (*queue)(Chain& chain, Fields& fields);
  Residual (*run)(Runtime& runtime, Fields& fields);
  PlainStep* plain;
};

template <class On>
Residual smoothing_step(On& on, Fields& fields) {
  const Extents shape = fields[0].shape();
  for_each(on, Grid{{1, shape[0] - 1}, {1, shape[1] - 1}},
           uses(read(fields[0]).halo(1), write(fields[1])), Smooth{}, {.second_halo = 1});
  std::swap(fields[0], fields[1]);
  return {};
}

template <class On>
Residual fdtd_step(On& on, Fields& fields) {
  fdtd::step(on, fields[0], fields[1], fields[2], fdtd_source);
  return {};
}

template <class On>
Residual water_step(On& on, Fields& fields) {
  water::step(on, fields[0], fields[1], fields[2]);
  return {};
}

Residual heat_step(Chain& chain, Fields& fields) {
  return [pending = heat3d::step(chain, fields[0], fields[1])] { return pending.get(); };
}
Residual heat_step(Runtime& runtime, Fields& fields) {
  return [value = heat3d::step(runtime, fields[0], fields[1]).value] { return value; };
}

template <class On>
Residual cycle_step(On& on, Fields& fields) {
  const Extents shape = fields[0].shape();
  for (std::size_t from = 0; from + 1 < fields.size(); ++from) {
    for_each(on, Grid{{1, shape[0] - 1}, {0, shape[1]}},
             uses(read(fields[from]).halo(1), update(fields[from + 1])), PassOn{});
  }
  return {};
}

/// Of every bit of a field, each weighted by its place.
std::uint64_t fingerprint(const float* cells, const Extents& shape) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  std::atomic<std::uint64_t> total{0};
  for_each_index(shape[0], 4, [&, row = shape.row_size()](std::uint64_t y) {
    std::uint64_t sum = 0;
    for (std::uint64_t at = y * row; at < (y + 1) * row; ++at)
      sum += std::bit_cast<std::uint32_t>(cells[at]) * ((2 * at + 1) * odd);
    total += sum;
  });
  return total;
}

/// The cases of one solver on one shape. All their runs must end with the same bits, and one of
/// those is of the plain loops.
class SolverCases {
 public:
  SolverCases(Bench& bench, const Solver& solver, Extents shape, unsigned steps)
      : bench_(bench), solver_(solver), shape_(shape), steps_(steps) {}

  /// With no GPU in the runtime, and no warm-up, since a run takes seconds.
  void on_cpu() {
    if (!begin("cpu", {.devices = Devices::none()})) return;
    std::vector runners{in_chain("cpu"), one_by_one()};
    if (plain_solvers_are_parallel) runners.push_back(plainly());
    for (Runner& runner : runners) runner.warm_ups = 0;
    bench_.run(of_, runners);
  }

  /// The fields start on the GPU, and stay there.
  void resident(const char* detail, bool beside_launches) {
    if ((beside_launches && bench_.gpu() == nullptr) || !begin(detail, {})) return;
    starts_on_gpu_ = bench_.gpu() != nullptr;
    std::vector runners{in_chain("auto"), one_by_one()};
    if (beside_launches) runners.insert(runners.end(), {in_chain("gpu", Policy::gpu), launches()});
    bench_.run(of_, runners);
  }

  /// The GPU has room for that share of the fields, which start and end on the host.
  void limited(const char* detail, double share) {
    const auto room = static_cast<std::uint64_t>(share * static_cast<double>(bytes()));
    if (bench_.gpu() != nullptr && begin(detail, {.gpu_memory = room}))
      bench_.run(of_, {in_chain("auto")});
  }

  void finish() {
    if (!outcome_.empty() && !has_run_plainly_) time_once(plainly());
  }

 private:
  [[nodiscard]] std::uint64_t bytes() const {
    return solver_.fields * shape_.size() * sizeof(float);
  }

  bool begin(const char* detail, const RuntimeOptions& options) {
    of_ = {solver_.name, DType::f32, Memory::pinned, bytes(), detail, "chain"};
    if (!bench_.wants(of_)) return false;
    fields_.clear();
    runtime_.emplace(options);
    runtime_->gpus();
    starts_on_gpu_ = false;
    while (fields_.size() < solver_.fields) fields_.emplace_back(*runtime_, shape_);
    return true;
  }

  /// Returns the fields' host memory.
  std::vector<float*> reset() {
    std::vector<float*> cells;
    for (Array<float>& field : fields_) {
      cells.push_back(field.edit().data());
      pattern_.fill(cells.back(), field.bytes().size);
    }
    residuals_.clear();
    return cells;
  }

  bool agrees(const std::vector<float*>& fields) {
    std::vector<std::uint64_t> outcome;
    outcome.reserve(fields.size() + residuals_.size());
    for (const float* cells : fields) outcome.push_back(fingerprint(cells, shape_));
    for (const float residual : residuals_)
      outcome.push_back(std::bit_cast<std::uint32_t>(residual));
    if (outcome_.empty()) outcome_ = outcome;
    return outcome == outcome_;
  }

  Runner per_step(const char* name, std::function<void()> run, std::function<void()> prepare,
                  std::function<bool()> check) {
    const auto timed = [this, run = std::move(run)] {
      const Clock::time_point start = Clock::now();
      run();
      seconds_ = std::chrono::duration<double>(Clock::now() - start).count();
    };
    return {
        name, timed, std::move(prepare), std::move(check), 1, [this] { return seconds_ / steps_; }};
  }

  template <class On>
  void take_steps(On& on, Residual (*step)(On&, Fields&)) {
    std::vector<Residual> due;
    for (unsigned done = 0; done < steps_; ++done) {
      if (Residual residual = step(on, fields_)) due.push_back(std::move(residual));
    }
    for (const Residual& residual : due) residuals_.push_back(residual());
  }

  Runner on_arrays(const char* name, std::function<void()> run) {
    const auto prepare = [this] {
      reset();
      for (const Array<float>& field : fields_) {
        if (!starts_on_gpu_) break;
        for_each(*runtime_, {0, shape_[0]}, uses(read(field)), Untouched{}, {},
                 {.policy = Policy::gpu});
      }
    };
    return per_step(name, std::move(run), prepare, [this] {
      cells_.clear();
      for (Array<float>& field : fields_) cells_.push_back(field.edit().data());
      return agrees(cells_);
    });
  }

  Runner in_chain(const char* name, Policy policy = Policy::automatic) {
    return on_arrays(name, [this, policy] {
      Chain chain(*runtime_, {.policy = policy});
      take_steps(chain, solver_.queue);
      chain.finish();
    });
  }

  Runner one_by_one() {
    return on_arrays("one-by-one", [this] { take_steps(*runtime_, solver_.run); });
  }

  Runner plainly() {
    const auto run = [this] {
      for (unsigned done = 0; done < steps_; ++done) {
        if (const float residual = solver_.plain(cells_, shape_); residual != 0)
          residuals_.push_back(residual);
      }
      has_run_plainly_ = true;
    };
    return per_step(
        "peer:openmp", run, [this] { cells_ = reset(); }, [this] { return agrees(cells_); });
  }

  Runner launches() {
    const std::shared_ptr<LaunchesPeer> peer = make_launches_peer(shape_[0], shape_[1]);
    const auto grids = [this] { return Grids{cells_[0], cells_[1], shape_[0], shape_[1]}; };
    const auto prepare = [=, this] {
      cells_ = reset();
      peer->upload(grids());
    };
    return per_step(
        "peer:cuda", [=, this] { peer->run(steps_); }, prepare,
        [=, this] {
          peer->fetch(grids());
          return agrees(cells_);
        });
  }

  Bench& bench_;
  const Solver& solver_;
  Extents shape_;
  unsigned steps_;
  Pattern pattern_{DType::f32};
  Case of_;
  std::optional<Runtime> runtime_;
  Fields fields_;
  std::vector<float*> cells_;
  std::vector<float> residuals_;
  std::vector<std::uint64_t> outcome_;  ///< That of the first run.
  double seconds_ = 0;
  bool starts_on_gpu_ = false;
  bool has_run_plainly_ = false;
};

/// The fields come to twice `--size`, or just over.
Extents shape_for(const Bench& bench, const Solver& solver) {
  const std::uint64_t cells = task_count(2 * bench.settings().bytes / sizeof(float), solver.fields);
  if (solver.axes == 3) {
    const auto side = static_cast<std::uint64_t>(std::ceil(std::cbrt(cells)));
    return {side, side, side};
  }
  const std::uint64_t cols = std::min<std::uint64_t>(16384, bench.settings().bytes / 1024);
  return {task_count(cells, cols), cols};
}

}  // namespace

void chain_cases(Bench& bench) {
  constexpr unsigned steps = 256;
  const Solver stencil{"stencil",    2, 2, smoothing_step<Chain>, smoothing_step<Runtime>,
                       plain_stencil};
  for (const Solver& solver :
       {stencil, Solver{"fdtd", 3, 2, fdtd_step<Chain>, fdtd_step<Runtime>, plain_fdtd},
        Solver{"water", 3, 2, water_step<Chain>, water_step<Runtime>, plain_water},
        Solver{"heat3d", 2, 3, heat_step, heat_step, plain_heat}}) {
    SolverCases cases(bench, solver, shape_for(bench, solver), steps);
    cases.on_cpu();
    cases.resident("fits", false);
    cases.limited("quarter", 0.25);
    cases.finish();
  }

  const Solver cycle{"nine-fields", 9, 2, cycle_step<Chain>, cycle_step<Runtime>, plain_cycle};
  SolverCases nine(bench, cycle, shape_for(bench, cycle), steps);
  nine.resident("fits", false);
  nine.limited("90%", 0.9);
  nine.finish();

  SolverCases small(bench, stencil, {256, 256}, 8 * 256);
  small.resident("256x256", true);
  small.finish();
}

}  // namespace yoke::bench
