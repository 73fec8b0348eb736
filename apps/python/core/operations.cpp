// Padding, reductions, compaction and products. The Python side has checked their arguments.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <stdexcept>

#include "python/core/source.hpp"
#include "yoke/compact.hpp"
#include "yoke/matmul.hpp"
#include "yoke/pad.hpp"
#include "yoke/reduce.hpp"

namespace yoke::python {
namespace {

using namespace nb::literals;

/// The padding of each axis, if `widths` is a width, a pair, or a pair for each, all of plain ints.
std::optional<std::vector<PadAxis>> plain_widths(nb::handle widths, std::size_t axes) {
  const auto is_sequence = [](nb::handle given, std::size_t size) {
    return (PyTuple_CheckExact(given.ptr()) || PyList_CheckExact(given.ptr())) &&
           nb::len(given) == size;
  };
  const auto read = [](nb::handle given, std::uint64_t& width) {
    return PyLong_CheckExact(given.ptr()) && nb::try_cast(given, width) && width >> 62 == 0;
  };
  const auto read_pair = [&](nb::handle given, PadAxis& axis) {
    return is_sequence(given, 2) && read(given[0], axis.before) && read(given[1], axis.after);
  };
  PadAxis every;
  if (read(widths, every.before)) return std::vector(axes, PadAxis{0, every.before, every.before});
  if (read_pair(widths, every)) return std::vector(axes, every);
  if (!is_sequence(widths, axes)) return std::nullopt;
  std::vector<PadAxis> each(axes);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (!read_pair(widths[axis], each[axis])) return std::nullopt;
  }
  return each;
}

/// The shape once it is padded, or else unpadded. None unless the widths are plain.
nb::object resized(const nb::tuple& shape, nb::handle widths, bool grows) {
  const auto axes = plain_widths(widths, shape.size());
  if (!axes) return nb::none();
  nb::list lengths;
  for (const PadAxis& axis : *axes) {
    const auto length = nb::cast<std::uint64_t>(shape[lengths.size()]);
    const std::uint64_t border = axis.before + axis.after;
    if (!grows && border > length) {
      throw InvalidArgument("axis " + std::to_string(lengths.size()) + " has " +
                            std::to_string(length) + " elements, and " + std::to_string(border) +
                            " are to go");
    }
    lengths.append(grows ? length + border : length - border);
  }
  return nb::tuple(lengths);
}

/// `fill` is the bits of an element. With no mode, it unpads. The target may be in any order.
void pad_bits(Call& call, nb::handle from, nb::handle to, nb::handle widths,
              const std::optional<std::string>& mode, std::uint64_t fill) {
  Source source(from, true);
  Source target(to, true);
  const std::vector<PadAxis> axes = plain_widths(widths, source.axes().size()).value();
  PadOptions options{.fill = fill};
  if (mode) options.mode = chosen("mode", all_pad_modes, *mode);
  const std::vector<std::size_t> order = target.memory_order();
  for (const std::size_t axis : order) {
    options.axes.push_back(axes[axis]);
    options.axes.back().length = (mode ? source : target).axes()[axis].length;
  }
  if (order.empty()) options.axes = {{1}};
  source.transpose(order);
  target.transpose(order);
  const MutableView result = target.target();
  call.run(bytes_in(result), [&](const RunOptions& run) {
    call.report =
        (mode ? pad_into : unpad_into)(*call.runtime, source.elements(), result, options, run);
  });
}

/// nanobind raises that type as OverflowError.
template <class Function>
auto raising_overflow(const Function& function) {
  try {
    return function();
  } catch (const InvalidArgument& error) {
    if (std::string_view(error.what()).find("sum overflows") == std::string_view::npos) throw;
    throw std::overflow_error(error.what());
  }
}

/// numpy's, but for a float16.
DType usual_result(const Source& values, ReduceOp op) {
  const DType dtype = values.dtype();
  if (op != ReduceOp::sum || is_float(dtype)) return dtype;
  return is_signed(dtype) || values.encoding() == Encoding::truth ? DType::i64 : DType::u64;
}

/// A Python number.
nb::object reduce_all(Call& call, nb::handle data, const std::string& op) {
  Source source(data);
  if (source.axes().size() > 1) source.transpose(source.memory_order());
  const Strided values = source.elements();
  Reduction reduction(values, {chosen("op", all_reduce_ops, op)});
  call.run(bytes_in(values),
           [&](const RunOptions& run) { call.report = call.runtime->run(reduction, run); });
  return to_python(raising_overflow([&] { return reduction.result(); }));
}

/// A numpy array, whose axes lie in the order that those of the values do. A float sum that is
/// `wide` is float64.
nb::object reduce_along(Call& call, nb::handle data, const std::string& op_name,
                        const std::vector<std::size_t>& reduced, bool wide) {
  Source source(data);
  const ReduceOp op = chosen("op", all_reduce_ops, op_name);
  const auto is_kept = [&](std::size_t axis) { return std::ranges::count(reduced, axis) == 0; };
  // The reduced axes close up, against the last of them.
  std::vector<std::size_t> order = source.memory_order();
  const auto inner = std::find_if_not(order.rbegin(), order.rend(), is_kept).base();
  const auto middle = std::stable_partition(order.begin(), inner, is_kept);
  ReduceAxes axes;
  nb::list shape;
  std::vector<std::size_t> kept;
  for (auto axis = order.begin(); axis != order.end(); ++axis) {
    const std::uint64_t length = source.axes()[*axis].length;
    (axis < middle ? axes.outer : axis < inner ? axes.length : axes.inner) *= length;
    if (!is_kept(*axis)) continue;
    shape.append(length);
    kept.push_back(*axis);
  }
  source.transpose(order);
  const Strided values = source.elements();
  const DType dtype = wide && is_float(values.dtype) ? DType::f64 : usual_result(source, op);
  nb::object results = numpy_empty(shape, numpy_dtype(dtype));
  const bool counts_truths = op == ReduceOp::sum && source.encoding() == Encoding::truth;
  const MutableView target = Source(results, counts_truths).target();
  raising_overflow([&] {
    call.run(bytes_in(values), [&](const RunOptions& run) {
      call.report = reduce_into(*call.runtime, values, target, axes, op, run);
    });
  });
  if (std::ranges::is_sorted(kept)) return results;
  nb::list back;
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    if (is_kept(axis)) back.append(std::ranges::find(kept, axis) - kept.begin());
  }
  return results.attr("transpose")(back);
}

/// Packs the values into the buffer, and with a `drop` compacts them there. Says how many it holds.
std::uint64_t compact_into(Call& call, nb::handle from, nb::handle to, nb::handle drop) {
  const Source source(from);
  const Source target(to, source.dtype() == DType::u8);
  const Strided values = source.elements();
  const MutableView buffer = target.target();
  const auto options =
      drop.is_none() ? std::nullopt : std::optional(CompactOptions{from_python(drop)});
  CompactRun result{values.size};
  call.run(bytes_in(buffer), [&](const RunOptions& run) {
    result.report = pad_into(*call.runtime, values, buffer, {.axes = {{values.size}}}, run);
    if (options) result = compact(*call.runtime, buffer, *options, run);
  });
  call.report = std::move(result.report);
  return result.kept;
}

void multiply(Call& call, nb::handle left, nb::handle right, nb::handle product, std::uint64_t m,
              std::uint64_t k, std::uint64_t n) {
  const Source a(left);
  const Source b(right);
  const Source c(product);
  call.run(static_cast<double>(m * n) * static_cast<double>(k), [&](const RunOptions& run) {
    call.report =
        matmul(*call.runtime, a.target(), b.target(), c.target(), {.m = m, .n = n, .k = k}, run);
  });
}

}  // namespace

void bind_operations(nb::module_& module) {
  module.def("resized", &resized, "shape"_a, "widths"_a.none(), "grows"_a);
  module.def("pad", &pad_bits, "call"_a, "source"_a, "target"_a, "widths"_a, "mode"_a.none(),
             "fill"_a);
  module.def("reduce", &reduce_all);
  module.def("reduce_along", &reduce_along);
  module.def("compact", &compact_into, "call"_a, "values"_a, "buffer"_a, "drop"_a.none());
  module.def("matmul", &multiply);
}

}  // namespace yoke::python
