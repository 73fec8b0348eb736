// Times the ways in which a grid's blocks can agree on one total.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "yoke/runtime.hpp"

namespace yoke::study {

enum class GridSync : std::uint8_t {
  second_launch,  ///< The end of one kernel is the barrier, and a second sums the blocks' totals.
  last_block,     ///< Each block draws a ticket, and the last to do so sums them.
  cooperative,    ///< A cooperative launch and its grid sync.
  spin,           ///< Each block spins on a counter until all have arrived.
  lock,           ///< Each block adds its total under an atomicCAS lock.
};

inline constexpr std::array all_grid_syncs{GridSync::second_launch, GridSync::last_block,
                                           GridSync::cooperative, GridSync::spin, GridSync::lock};

constexpr std::string_view name(GridSync sync) {
  constexpr std::array<std::string_view, all_grid_syncs.size()> names{
      "second-launch", "last-block", "cooperative", "spin", "lock"};
  return names.at(static_cast<std::size_t>(sync));
}

/// Works on the runtime's first GPU, which must be a real one.
class BarrierBench {
 public:
  virtual ~BarrierBench() = default;

  /// The most blocks that the GPU holds at once. In a larger grid, the blocks that wait would keep
  /// out those that they wait for.
  [[nodiscard]] virtual unsigned resident_limit() const = 0;

  /// The seconds for one total, launches included, as the mean of a batch. Throws InvalidArgument
  /// for a grid above the limit, and GpuError if a total is wrong or a spin gave up.
  virtual double time(GridSync sync, unsigned blocks) = 0;
};

std::unique_ptr<BarrierBench> make_barrier_bench(Runtime& runtime, unsigned block_threads);

}  // namespace yoke::study
