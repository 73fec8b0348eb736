#include "python/core/product.hpp"

#define IMATH_HALF_NO_LOOKUP_TABLE  // The table is in a library that yoke does not link.
#include <Imath/half.h>

#include <atomic>
#include <cmath>
#include <optional>

#include "python/core/fresh_pages.hpp"
#include "yoke/pad.hpp"

namespace yoke::python {
namespace {

// Where the right factor stays in a core's cache, the left is best packed a few rows at a time.
constexpr std::uint64_t cached_factor_bytes = 128 << 10;
constexpr std::uint64_t band_floats = 1 << 21;

struct Factor {
  Strided elements;
  detail::MatrixSteps steps;
};

/// Nothing, unless BLAS can take it as it lies.
std::optional<Factor> as_it_lies(const Source& matrix, std::uint64_t rows, std::uint64_t columns) {
  const Strided all = matrix.elements();
  if (all.is_packed()) return Factor{all, {columns, 1}};
  const auto size = static_cast<std::int64_t>(size_of(all.dtype));
  const Bytes memory = all.memory();
  if (matrix.axes().size() != 2 || matrix.encoding() != Encoding::plain || matrix.is_swapped() ||
      reinterpret_cast<std::uintptr_t>(memory.data) % size != 0)
    return std::nullopt;
  // A GPU would be sent the gaps too, so those on the host must be short.
  const auto is_pitch = [&](std::int64_t step, std::uint64_t length) {
    const auto least = static_cast<std::int64_t>(length) * size;
    return step % size == 0 && step >= least && (all.on_device || step <= 2 * least);
  };
  const std::int64_t row = matrix.axes()[0].step;
  const std::int64_t column = matrix.axes()[1].step;
  const bool by_rows = column == size && is_pitch(row, columns);
  const bool by_columns = row == size && is_pitch(column, rows);
  if (!by_rows && !by_columns) return std::nullopt;
  return Factor{
      {memory.data, memory.size / size, all.dtype, all.on_device},
      {static_cast<std::uint64_t>(row / size), static_cast<std::uint64_t>(column / size)}};
}

bool has_halves_on_gpu(const Source& matrix) {
  return matrix.is_on_gpu() && matrix.encoding() == Encoding::f16;
}

/// cuBLAS takes float16s as they are.
Source for_blas(Source matrix) {
  if (has_halves_on_gpu(matrix)) matrix.as_bits();
  return matrix;
}

/// `copy` gets to hold its elements, if they must be packed first.
Factor prepared(Call& call, const Source& matrix, std::uint64_t rows, std::uint64_t columns,
                bool may_stream, nb::object& copy) {
  if (std::optional<Factor> factor = as_it_lies(for_blas(matrix), rows, columns)) return *factor;
  const Strided all = matrix.elements();
  if (may_stream) return {all, {columns, 1}};
  const NewArray packed = numpy_empty({&all.size, 1}, all.dtype);
  copy = packed.array;
  call.run(all, [&](const RunOptions& run) {
    fault_in(*call.runtime, packed.elements);
    pad_into(*call.runtime, all, packed.elements, {.axes = {{all.size}}}, run);
  });
  return {packed.elements, {columns, 1}};
}

bool is_small(const Factor& right) { return right.elements.bytes().size <= cached_factor_bytes; }

void multiply_by(Call& call, const Source& left, const Factor& b, MutableView c,
                 const MatmulOptions& shape, bool is_new, Encoding encoding) {
  nb::object left_copy;
  const Factor a = prepared(call, left, shape.m, shape.k, is_small(b), left_copy);
  const auto run_product = [&](const RunOptions& run) {
    const Matmul workload(a.elements, a.steps, b.elements, b.steps, c, shape, encoding);
    if (is_new) fault_in(*call.runtime, c);
    call.report() = call.runtime->run(workload, run);
  };
  // A multiply counts as much as a byte that is read.
  call.run(c, run_product, static_cast<double>(shape.k) / static_cast<double>(size_of(c.dtype)));
}

/// Writes the `halves` from the `first` on. Says whether a finite float became infinite.
bool narrow(Call& call, View floats, MutableView halves, std::uint64_t first, bool are_new) {
  const std::span wide = floats.as<float>();
  const std::span narrowed = halves.as<std::uint16_t>().subspan(first);
  std::atomic<bool> overflowed = false;
  call.run(floats, [&](const RunOptions& /*run*/) {
    if (are_new) fault_in(*call.runtime, halves);
    detail::share_out(*call.runtime, wide.size(), 1 << 13, [&](Range part) {
      part.begin +=
          detail::begin_narrowing(wide.subspan(part.begin, part.size()), &narrowed[part.begin]);
      for (std::size_t at = part.begin; at < part.end; ++at) {
        narrowed[at] = imath_float_to_half(wide[at]);
        if ((narrowed[at] & 0x7fff) == 0x7c00 && std::isfinite(wide[at])) overflowed = true;
      }
    });
  });
  return overflowed;
}

}  // namespace

bool is_ready_factor(const Source& matrix) {
  return !matrix.is_on_gpu() ||
         as_it_lies(for_blas(matrix), matrix.axes()[0].length, matrix.axes()[1].length);
}

bool are_alike_factors(const Source& left, const Source& right) {
  return (is_float(left.dtype()) || left.dtype() == DType::i32) && left.dtype() == right.dtype() &&
         left.encoding() == right.encoding() && left.encoding() != Encoding::bf16 &&
         !left.is_swapped();
}

void multiply(Call& call, const Source& left, const Source& right, const Source& product,
              const MatmulOptions& shape, bool is_usual) {
  nb::object right_copy;
  const Factor b = prepared(call, right, shape.k, shape.n, false, right_copy);
  if (product.encoding() != Encoding::f16 || product.is_on_gpu()) {
    return multiply_by(call, left, b, for_blas(product).target(), shape, is_usual,
                       has_halves_on_gpu(product) ? Encoding::f16 : Encoding::plain);
  }
  // The host's halves are first floats. A band of those at a time spares their page faults.
  const bool has_bands = left.axes().size() == 2 && is_small(b) && product.size() > band_floats;
  const std::uint64_t band_rows = has_bands ? task_count(band_floats, shape.n) : shape.m;
  const NewArray floats = numpy_empty(Shape{band_rows * shape.n}, DType::f32);
  const MutableView halves = Source(product).as_bits().target();
  bool overflowed = false;
  std::uint64_t row = 0;
  do {
    // A band's runs may be too short to look for Ctrl-C themselves.
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const Range rows{row, std::min(row + band_rows, shape.m)};
    const MutableView band(floats.elements.data, rows.size() * shape.n, DType::f32);
    multiply_by(call, has_bands ? left.rows(rows) : left, b, band,
                {.m = rows.size(), .n = shape.n, .k = shape.k}, true, Encoding::plain);
    overflowed |= narrow(call, band, halves, row * shape.n, is_usual && row == 0);
    row = rows.end;
  } while (row < shape.m);
  // The package's caller is one frame further up if a Python function has taken the call.
  if (overflowed &&
      PyErr_WarnEx(PyExc_RuntimeWarning, "the product overflows float16", is_usual ? 2 : 3) != 0)
    throw nb::python_error();
}

void bind_products(nb::module_& module) {
  module.def("matmul", [](Call& call, nb::handle a, nb::handle b, nb::handle c, std::uint64_t m,
                          std::uint64_t k, std::uint64_t n) {
    multiply(call, Source(a), Source(b), Source(c), {.m = m, .n = n, .k = k});
  });
}

}  // namespace yoke::python
