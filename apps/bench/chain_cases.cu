// Solvers in a chain, beside the same loops one by one. A time is that of one step.
#include <cmath>

#include "bench/bench.hpp"
#include "examples/solvers/fdtd.hpp"
#include "examples/solvers/heat3d.hpp"
#include "yoke/observer.hpp"

namespace yoke::bench {

struct Smooth {
  YOKE_HD void operator()(std::uint64_t y, std::uint64_t x, Tile<const float> in,
                          Tile<float> out) const {
    out(y, x) = 0.25F * ((in(y, x - 1) + in(y, x + 1)) + (in(y - 1, x) + in(y + 1, x)));
  }
};

namespace {

constexpr unsigned chain_steps = 256;

/// Three fields of one shape. A solver may leave the third empty.
using Fields = fdtd::Fields;

struct Solver {
  const char* name;
  unsigned fields;
  unsigned axes;
  void (*queue)(Chain& chain, Fields& fields);
  void (*run)(Runtime& runtime, Fields& fields);
};

template <class On>
void stencil_step(On& on, Fields& fields) {
  const Extents shape = fields.ex.shape();
  for_each(on, Grid{{1, shape[0] - 1}, {1, shape[1] - 1}},
           uses(read(fields.ex).halo(1), write(fields.ey)), Smooth{});
  std::swap(fields.ex, fields.ey);
}

template <class On>
void fdtd_step(On& on, Fields& fields) {
  fdtd::step(on, fields, 0.125F);
}

template <class On>
void heat_step(On& on, Fields& fields) {
  heat3d::step(on, fields.ex, fields.ey);
}

Fields filled_fields(Runtime& runtime, const Solver& solver, Extents shape) {
  Fields fields(runtime, shape);
  if (solver.fields == 2) fields.hz = {};
  const Pattern pattern(DType::f32);
  for (Array<float>* field : {&fields.ex, &fields.ey, &fields.hz}) {
    if (field->size() != 0) pattern.fill(field->edit().data(), field->bytes().size);
  }
  return fields;
}

bool have_same_bits(const Array<float>& one, const Array<float>& other) {
  const float* const first = one.host().data();
  const float* const second = other.host().data();
  const std::uint64_t row = one.shape().with_rows(1).size();
  return for_all(one.shape()[0], 4, [&](std::uint64_t y) {
    return std::ranges::equal(std::as_bytes(std::span(first + y * row, row)),
                              std::as_bytes(std::span(second + y * row, row)));
  });
}

/// With `quarter`, the chain has room on the GPU for that much of its fields. The loops that run
/// one by one always have room for all, and are also the check.
void chain_case(Bench& bench, const Solver& solver, bool quarter) {
  const std::uint64_t cells = 2 * bench.settings().bytes / sizeof(float) / solver.fields;
  const std::uint64_t side = solver.axes == 2
                                 ? std::min<std::uint64_t>(16384, bench.settings().bytes / 1024)
                                 : static_cast<std::uint64_t>(std::cbrt(cells));
  const Extents shape = solver.axes == 2 ? Extents{cells / side, side} : Extents{side, side, side};
  const Case of{solver.name,
                DType::f32,
                Memory::pinned,
                solver.fields * shape.size() * sizeof(float),
                quarter ? "quarter" : "fits",
                "chain"};
  if (!bench.wants(of) || (quarter && bench.gpu() == nullptr)) return;

  Runtime runtime({.gpu_memory = quarter ? std::optional(of.bytes / 4) : std::nullopt});
  runtime.gpus();
  Fields chained = filled_fields(runtime, solver, shape);
  Fields plain = filled_fields(bench.runtime(), solver, shape);
  double seconds = 0;
  const auto per_step = [&] { return seconds / chain_steps; };
  const auto in_chain = [&] {
    Chain chain(runtime);
    for (unsigned step = 0; step < chain_steps; ++step) solver.queue(chain, chained);
    seconds = chain.finish().seconds;
  };
  const auto one_by_one = [&] {
    const Clock::time_point start = Clock::now();
    for (unsigned step = 0; step < chain_steps; ++step) solver.run(bench.runtime(), plain);
    seconds = std::chrono::duration<double>(Clock::now() - start).count();
  };
  // The results are compared whenever both have had as many turns, so neither may get two ahead.
  int lead = 0;
  const auto check = [&](int turn) {
    return (lead += turn) != 0 ||
           (have_same_bits(chained.ex, plain.ex) && have_same_bits(chained.ey, plain.ey) &&
            have_same_bits(chained.hz, plain.hz));
  };
  std::vector<Runner> runners{
      {"auto", in_chain, [] {}, [&] { return check(1); }, 1, per_step},
      {"one-by-one", one_by_one, [] {}, [&] { return check(-1); }, 1, per_step}};
  const auto draw_level = [&, bare = runners](int if_lead) {
    if (lead == if_lead) time_once(bare.at(lead > 0 ? 1 : 0));
  };
  runners[0].prepare = [&] { draw_level(1); };
  runners[1].prepare = [&] { draw_level(-1); };
  bench.run(of, runners);
  for (const int if_lead : {1, -1}) draw_level(if_lead);
}

}  // namespace

void chain_cases(Bench& bench) {
  for (const Solver& solver : {Solver{"stencil", 2, 2, stencil_step<Chain>, stencil_step<Runtime>},
                               Solver{"fdtd", 3, 2, fdtd_step<Chain>, fdtd_step<Runtime>},
                               Solver{"heat3d", 2, 3, heat_step<Chain>, heat_step<Runtime>}}) {
    for (const bool quarter : {false, true}) chain_case(bench, solver, quarter);
  }
}

}  // namespace yoke::bench
