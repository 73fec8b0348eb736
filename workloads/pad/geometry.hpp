// PadOptions, checked and brought to their simplest form.
#pragma once

#include <vector>

#include "pad/row_layout.hpp"
#include "yoke/pad.hpp"

namespace yoke::detail {

/// The options' axes, or those of their matrix, each with its `multiple` worked into `after`.
std::vector<PadAxis> axes_of(const PadOptions& options);

/// Throws InvalidArgument if the mode copies data, and an axis with padding has none.
void require_data_to_extend(const PadOptions& options);

/// The fill's bytes, repeated to 8. Throws InvalidArgument if the type cannot hold it.
std::uint64_t repeated_fill(const Scalar& fill, DType dtype);

/// Throws InvalidArgument, which names the `label`, unless an array has that many elements.
void require_room(View array, std::uint64_t size, const char* label);

struct PadGeometry {
  /// Throws InvalidArgument if the sizes overflow.
  explicit PadGeometry(const PadOptions& options);

  /// Neighbours that have no padding are one axis here, and the last axis has some, if any has.
  std::vector<PadAxis> axes;
  /// The elements in one step along that: all of the axes after it.
  std::uint64_t cell = 1;
  std::uint64_t packed_size = 1;
  std::uint64_t padded_size = 1;
};

/// What a Padding in place holds.
struct PadCore {
  MutableView buffer;
  std::vector<OuterAxis> outer;
  RowLayout layout;
};

}  // namespace yoke::detail
