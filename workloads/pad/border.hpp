// Fills the padding of an array from its data, which is in its place already.
#pragma once

#include <cstdint>
#include <vector>

#include "pad/padded_axis.hpp"
#include "yoke/pad.hpp"

namespace yoke::detail {

/// The border is a *box* for each axis: the cells that are in the padding along that axis, and
/// within the data along every axis before it.
struct BorderAxis : PaddedAxis {
  std::uint64_t box_size;  ///< In cells.
};

/// Cells of the padded array that follow one another, as do the cells that they are copies of.
struct BorderRun {
  std::uint64_t to;
  std::uint64_t from;
  std::uint64_t cells;
  int step;  ///< Of `from`: 1, 0 or -1.
};

struct BorderLayout {
  const BorderAxis* axes;
  unsigned rank;
  PadMode mode;
  std::uint64_t cell;  ///< These three are in elements.
  std::uint64_t size;
  std::uint64_t task_size;

  /// From a cell of the border on, counting through the boxes.
  [[nodiscard]] YOKE_HD BorderRun run_at(std::uint64_t index) const {
    unsigned box = 0;
    while (index >= axes[box].box_size) index -= axes[box++].box_size;
    BorderRun run{};
    std::uint64_t stride = 1;
    for (unsigned which = rank; which-- != 0;) {
      const BorderAxis& axis = axes[which];
      const std::uint64_t extent = which < box    ? axis.length
                                   : which == box ? axis.padded - axis.length
                                                  : axis.padded;
      std::uint64_t at = index % extent;
      index /= extent;
      if (which < box) at += axis.before;
      if (which == box && at >= axis.before) at += axis.length;
      const PadRun along = axis.run_at(at, mode);
      if (which + 1 == rank) run = {0, 0, along.cells, along.step};
      run.to += at * stride;
      run.from += (axis.before + along.from) * stride;
      stride *= axis.padded;
    }
    return run;
  }
};

/// A workload. A task is a stretch of the border.
class Border {
 public:
  /// Throws InvalidArgument if there is padding along an axis that has no data.
  Border(MutableView padded, const PadOptions& options);
  Border(const Border&) = delete;
  Border& operator=(const Border&) = delete;

  [[nodiscard]] Plan plan() const;
  void cpu(const Claim& claim) const;
  Kernel gpu(GpuContext& gpu) const;

 private:
  MutableView padded_;
  std::vector<BorderAxis> axes_;
  BorderLayout layout_{};
};

}  // namespace yoke::detail
