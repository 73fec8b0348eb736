// Python's arrays as Strideds, and its numbers as Scalars.
#pragma once

#include <span>
#include <vector>

#include "python/core/operand.hpp"
#include "yoke/scalar.hpp"

namespace yoke::python {

using Axes = std::vector<std::size_t>;

/// The elements of a numpy array or a Foreign where they are, whatever their strides and byte
/// order. That array must outlive it. It reads 16-bit floats as f32, and bools as 0 and 1. It takes
/// a Cached too. That, and bfloat16s on the host, can come in a tuple with their shape and "f16",
/// "bf16", "truth" or "".
class Source {
 public:
  explicit Source(nb::handle object);
  /// Packed elements that are otherwise `like` those of another.
  Source(const void* first, const Shape& shape, const Source& like);

  [[nodiscard]] const std::vector<Stride>& axes() const { return arrangement_.axes; }
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] bool has_shape_of(const Source& other) const;
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] Encoding encoding() const { return arrangement_.encoding; }
  [[nodiscard]] bool is_swapped() const { return arrangement_.swapped; }
  [[nodiscard]] bool is_on_gpu() const { return memory_.on_device; }

  /// From now on they are unsigned integers of their size.
  Source& as_bits();
  /// The axes, from the one with the longest steps.
  [[nodiscard]] Axes memory_order() const;
  /// An empty `order` changes nothing.
  void transpose(std::span<const std::size_t> order);
  /// Those at one index of the last axis.
  [[nodiscard]] Source column(std::uint64_t index) const;
  /// Those at some indices of the first axis.
  [[nodiscard]] Source rows(Range indices) const;
  /// The first elements along the last axis, up to so many.
  [[nodiscard]] Strided front(std::uint64_t most) const;

  [[nodiscard]] Strided elements() const { return {memory_, dtype_, arrangement_}; }
  /// The Python side has checked that it may be written.
  [[nodiscard]] MutableView target() const;

 private:
  [[nodiscard]] std::size_t stored_bytes() const;
  void pack(const Shape& shape);
  void take_numpy(const NumpyFacts& facts);
  void take_foreign(const Foreign& foreign);
  void span_around(const void* first, std::size_t element);

  Bytes memory_;
  DType dtype_{};
  Arrangement arrangement_;
};

nb::tuple as_tuple(const Shape& shape);
Scalar from_python(nb::handle number);
nb::object to_python(const Scalar& number);

}  // namespace yoke::python
