// yoke study barrier: what each way to synchronize across blocks costs, by the size of the grid.
#include <fmt/format.h>

#include "study/barrier_bench.hpp"
#include "study/comparison.hpp"

namespace yoke::study {
namespace {

/// The user's grid, or the powers of two below the limit and then the limit itself.
std::vector<unsigned> barrier_grids(unsigned asked, unsigned limit) {
  if (asked != 0) return {asked};
  std::vector<unsigned> grids;
  for (unsigned blocks = 1; blocks < limit; blocks *= 2) grids.push_back(blocks);
  grids.push_back(limit);
  return grids;
}

}  // namespace

StudyResult barrier_study(const StudyRequest& request) {
  Runtime runtime(request.options.runtime);
  const GpuInfo gpu = require_real_gpu(runtime, "barrier");
  const RunOptions& run = request.options.run;
  const unsigned threads = run.block_threads != 0 ? run.block_threads : 256;
  const std::unique_ptr<BarrierBench> bench = make_barrier_bench(runtime, threads);

  Comparison comparison{
      .title = "One sum across all blocks, by the way that they meet",
      .subtitle = fmt::format("{}; {} threads a block, at most {} blocks resident; median, with "
                              "launches; every sum checked",
                              gpu.name, threads, bench->resident_limit()),
      .variant_name = "barrier",
      .size_name = "blocks"};
  for (const GridSync sync : all_grid_syncs) comparison.variants.emplace_back(name(sync));
  for (const unsigned blocks : barrier_grids(run.blocks, bench->resident_limit())) {
    comparison.measure(request, blocks,
                       [&](std::size_t i) { return bench->time(all_grid_syncs.at(i), blocks); });
  }
  return comparison.report({{"study", "barrier"},
                            {"device", gpu.name},
                            {"block_threads", threads},
                            {"resident_limit", bench->resident_limit()}});
}

}  // namespace yoke::study
