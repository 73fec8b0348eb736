// Padding from one array to another. Each element of the target is fetched from where it lies, so
// one pass serves every mode, unpadding, and a source with any strides.
#pragma once

#include <cstdint>

#include "pad/padded_axis.hpp"
#include "strided/element_map.hpp"

namespace yoke::detail {

struct CopyAxis : PaddedAxis {
  std::int64_t step;  ///< In the source, in bytes.
};

/// Elements of the target that follow one another, and lie evenly apart in the source.
struct CopyRun {
  std::int64_t offset;
  std::int64_t step;
  std::uint64_t size;
  bool fills;
};

struct CopyLayout {
  ElementCode code;
  PadMode mode;
  unsigned rank;
  std::int64_t offset;
  std::uint64_t size;  ///< These two are in elements of the target.
  std::uint64_t task_size;
  std::uint64_t fill;
  Stride cell;                      ///< One more axis after the last, with no padding.
  CopyAxis axes[max_strided_axes];  // NOLINT(*-avoid-c-arrays)

  /// Whether the source's cells follow one another as a cell's elements do.
  [[nodiscard]] YOKE_HD bool cells_join() const {
    return axes[rank - 1].step == cell.step * static_cast<std::int64_t>(cell.length);
  }

  /// Moves a run to a `row`, which counts through all the axes before the last.
  YOKE_HD void move_to_row(CopyRun& run, std::uint64_t row) const {
    for (unsigned which = rank - 1; which-- != 0;) {
      const CopyAxis& axis = axes[which];
      const PadRun along = axis.run_at(which == 0 ? row : take_place(row, axis.padded), mode);
      run.offset += static_cast<std::int64_t>(along.from) * axis.step;
      run.fills |= along.fills;
    }
  }

  [[nodiscard]] YOKE_HD CopyRun run_at(std::uint64_t index) const {
    const CopyAxis& last = axes[rank - 1];
    const std::uint64_t within = cell.length == 1 ? 0 : take_place(index, cell.length);
    const PadRun along = last.run_at(take_place(index, last.padded), mode);
    const bool goes_on = cell.length == 1 || along.fills || (along.step == 1 && cells_join());
    CopyRun run{offset + static_cast<std::int64_t>(along.from) * last.step +
                    static_cast<std::int64_t>(within) * cell.step,
                cell.length == 1 ? along.step * last.step : cell.step,
                (goes_on ? along.cells : 1) * cell.length - within, along.fills};
    move_to_row(run, index);
    return run;
  }
};

/// What a Padding with a source holds. A task is a stretch of the target.
class PaddedCopy {
 public:
  PaddedCopy(const Strided& source, MutableView target, const PadOptions& options,
             PadDirection direction);

  [[nodiscard]] Plan plan() const;
  void cpu(const Claim& claim) const;
  [[nodiscard]] Kernel gpu() const;

 private:
  View memory_;  ///< The source's, as bytes.
  MutableView target_;
  bool growing_;
  bool moves_whole_words_ = false;  ///< They are aligned, and need no decoding.
  CopyLayout layout_{};
};

}  // namespace yoke::detail
