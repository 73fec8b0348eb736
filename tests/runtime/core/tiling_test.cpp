// How a chain is cut and shared, on machines that are not at hand.
#include <gtest/gtest.h>

#include <numeric>

#include "simulator.hpp"

namespace yoke::test {
namespace {

constexpr std::uint64_t gibibyte = 1 << 30;
constexpr detail::GpuRoom a_gibibyte{gibibyte, 64 * gibibyte};
constexpr detail::GpuRoom ample{64 * gibibyte, 64 * gibibyte};

/// Steps of a stencil on two grids, which have 4 GiB together.
detail::LoopsToTile stencil_steps(std::uint64_t rows, std::uint64_t steps = 256) {
  const std::uint64_t row = 4 * gibibyte / rows;
  return {.rows = rows,
          .row_bytes = row,
          .footprint = rows * row,
          .traffic = steps * rows * row,
          .reach = steps + 1,
          .loops = steps,
          .most_loop_tasks = rows};
}

TEST(ChainTiling, KeepsAWindowInItsRoomAndItsCrossingsOfOneDepth) {
  for (const std::uint64_t rows : {200, 812, 32768}) {
    for (const std::uint64_t steps : {20, 256, 4000}) {
      for (const bool periodic : {false, true}) {
        detail::LoopsToTile all = stencil_steps(rows, steps);
        all.periodic = periodic;
        const detail::Tiling tiling(all, 0, 1, a_gibibyte);
        const std::uint64_t reach = tiling.most_reach.value_or(0);
        ASSERT_GT(std::min(reach, tiling.stride), 0) << rows << " rows, " << steps << " steps";
        EXPECT_LE(((periodic ? 2 : 1) * reach + lease_slots * tiling.stride) * all.row_bytes,
                  gibibyte);
        EXPECT_GE(reach, std::min(all.reach, rows / 40));
        EXPECT_EQ(tiling.slabs(reach), 1);
      }
    }
  }
  // A window of 203 planes could take 200 steps, and leave 56 for a second crossing.
  EXPECT_LE(detail::Tiling(stencil_steps(812), 0, 1, a_gibibyte).most_reach, 135);
}

/// The usual run once the cost model has made its trials.
SimulatedRun settled_chain(const Machine& machine, detail::GpuRoom room) {
  Simulator simulator(machine);
  std::vector<SimulatedRun> runs(15);
  for (SimulatedRun& run : runs) run = simulator.run_chain(stencil_steps(32768), room);
  std::ranges::sort(runs.begin() + 8, runs.end(), {}, &SimulatedRun::seconds);
  return runs[11];
}

TEST(SimulatedChain, EachSideGetsItsDue) {
  const auto traffic = static_cast<double>(stencil_steps(32768).traffic);
  const std::vector<std::vector<double>> gpu_sets{
      {3000e9}, {300e9}, {100e9}, {40e9}, {3000e9, 3000e9}, {3000e9, 1000e9}, {100e9, 100e9}};
  for (const std::vector<double>& rates : gpu_sets) {
    for (const detail::GpuRoom room : {a_gibibyte, ample}) {
      const Machine machine{.core_rate = 10e9, .gpu_rates = rates, .memory_rate = 1e15};
      const SimulatedRun run = settled_chain(machine, room);
      const double workers = static_cast<double>(machine.cores - rates.size()) * machine.core_rate;
      const double all = std::reduce(rates.begin(), rates.end(), workers);
      // GPUs that keep the Arrays have even shares of them, whatever their speeds.
      if (rates.front() != rates.back() && detail::fits(stencil_steps(32768), 2, room)) continue;
      SCOPED_TRACE(testing::Message() << rates.size() << " GPUs, the last at " << rates.back()
                                      << ", with room for " << room.for_arrays);
      EXPECT_LT(run.seconds, 1.2 * traffic / all);
      for (std::size_t gpu = 0; gpu < rates.size(); ++gpu)
        EXPECT_NEAR(static_cast<double>(run.by_gpu[gpu]) / traffic, rates[gpu] / all, 0.06);
      if (rates.back() >= 1000e9) {
        EXPECT_EQ(run.tasks.cpu, 0);
      }
    }
  }
}

}  // namespace
}  // namespace yoke::test
