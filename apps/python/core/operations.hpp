// Padding, reductions and compaction, of arguments that have been checked.
#pragma once

#include <optional>
#include <vector>

#include "python/core/source.hpp"
#include "yoke/pad.hpp"
#include "yoke/reduce.hpp"

namespace yoke::python {

/// The axes of that `shape` with their padding, if `widths` is a width, a pair, or a pair for each,
/// all of plain ints.
std::optional<std::vector<PadAxis>> plain_widths(nb::handle widths, const Shape& shape);
/// The shape of an array once it is padded, or else unpadded.
Shape resized(std::span<const PadAxis> axes, bool grows);
/// `fill` is the bits of an element. With no mode, it unpads. The target may be in any order.
void pad_bits(Call& call, Source source, Source target, std::span<const PadAxis> axes,
              std::optional<PadMode> mode, std::uint64_t fill, bool is_new = false);

/// The type of numpy's result, but for a float16, and for the min or max of bools.
DType usual_result(const Source& values, ReduceOp op);
/// A Python number.
nb::object reduce_all(Call& call, Source& source, ReduceOp op);
/// A numpy array, whose axes lie in the order that those of the values do. A float sum that is
/// `wide` is float64.
nb::object reduce_along(Call& call, Source& source, ReduceOp op, const Axes& reduced, bool wide);

/// Packs the elements that are not zero, bit for bit. Says how many it kept.
std::uint64_t drop_zeros(Call& call, Source source, Source target);

}  // namespace yoke::python
