#include "python/core/operations.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/core/fresh_pages.hpp"
#include "yoke/compact.hpp"

namespace yoke::python {
namespace {

using namespace nb::literals;

// The min or max of bools is mostly settled by the first few.
constexpr std::uint64_t telling_bools = 1 << 9;

Scalar reduce_elements(Call& call, const Strided& values, ReduceOp op) {
  Reduction reduction(values, {op});
  call.run(values,
           [&](const RunOptions& run) { call.report() = call.runtime->run(reduction, run); });
  return reduction.result();
}

/// Packs the values, without those that equal a `drop`. Says how many it kept.
std::uint64_t compact_values(Call& call, const Strided& values, MutableView buffer,
                             const std::optional<Scalar>& drop, std::uint64_t ignored_bits = 0) {
  CompactRun result{values.size};
  call.run(buffer, [&](const RunOptions& run) {
    if (drop) {
      result = detail::compact_ignoring(*call.runtime, values, buffer, {*drop}, ignored_bits, run);
    } else {
      result.report = pad_into(*call.runtime, values, buffer, {.axes = {{values.size}}}, run);
    }
  });
  call.report() = std::move(result.report);
  return result.kept;
}

}  // namespace

std::optional<std::vector<PadAxis>> plain_widths(nb::handle widths, const Shape& shape) {
  const auto read = [](nb::handle given, std::uint64_t& width) {
    return PyLong_CheckExact(given.ptr()) && nb::try_cast(given, width) && width >> 62 == 0;
  };
  const auto read_pair = [&](nb::handle given, PadAxis& axis) {
    return is_list(given, 2) && read(given[0], axis.before) && read(given[1], axis.after);
  };
  PadAxis every;
  const bool is_one = read(widths, every.before) && read(widths, every.after);
  const bool are_alike = is_one || read_pair(widths, every);
  if (!are_alike && !is_list(widths, shape.size())) return std::nullopt;
  std::vector each(shape.size(), every);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!are_alike && !read_pair(widths[axis], each[axis])) return std::nullopt;
    each[axis].length = shape[axis];
  }
  return each;
}

Shape resized(std::span<const PadAxis> axes, bool grows) {
  Shape lengths;
  lengths.reserve(axes.size());
  for (const PadAxis& axis : axes) {
    const std::uint64_t border = axis.before + axis.after;
    if (!grows && border > axis.length) {
      throw InvalidArgument("axis " + std::to_string(lengths.size()) + " has " +
                            std::to_string(axis.length) + " elements, and pad_width takes " +
                            std::to_string(border));
    }
    lengths.push_back(grows ? axis.length + border : axis.length - border);
  }
  return lengths;
}

void pad_bits(Call& call, Source source, Source target, std::span<const PadAxis> axes,
              std::optional<PadMode> mode, std::uint64_t fill, bool is_new) {
  source.as_bits();
  target.as_bits();
  PadOptions options{.fill = fill};
  if (mode) options.mode = *mode;
  const Axes order = target.memory_order();
  options.axes.reserve(order.size());
  for (const std::size_t axis : order) {
    options.axes.push_back(axes[axis]);
    if (!mode) options.axes.back().length = target.axes()[axis].length;
  }
  if (order.empty()) options.axes = {{1}};
  source.transpose(order);
  target.transpose(order);
  const MutableView result = target.target();
  call.run(result, [&](const RunOptions& run) {
    if (is_new) fault_in(*call.runtime, result);
    call.report() =
        (mode ? pad_into : unpad_into)(*call.runtime, source.elements(), result, options, run);
  });
}

DType usual_result(const Source& values, ReduceOp op) {
  const DType dtype = values.dtype();
  if (op != ReduceOp::sum || is_float(dtype)) return dtype;
  return is_signed(dtype) || values.encoding() == Encoding::truth ? DType::i64 : DType::u64;
}

nb::object reduce_all(Call& call, Source& source, ReduceOp op) {
  if (source.axes().size() > 1) source.transpose(source.memory_order());
  const Strided values = source.elements();
  if (source.encoding() == Encoding::truth && op != ReduceOp::sum &&
      values.size > 128 * telling_bools && !values.on_device && call.options.observers.empty() &&
      call.options.policy == Policy::automatic && !call.options.alpha) {
    const Scalar first = reduce_elements(call, source.front(telling_bools), op);
    if (first.exact() == (op == ReduceOp::max ? 1 : 0)) return to_python(first);
  }
  return to_python(reduce_elements(call, values, op));
}

nb::object reduce_along(Call& call, Source& source, ReduceOp op, const Axes& reduced, bool wide) {
  const auto is_kept = [&](std::size_t axis) { return std::ranges::count(reduced, axis) == 0; };
  // The reduced axes close up, against the last of them.
  Axes order = source.memory_order();
  const auto inner = std::find_if_not(order.rbegin(), order.rend(), is_kept).base();
  const auto middle = std::stable_partition(order.begin(), inner, is_kept);
  ReduceAxes axes;
  Shape shape;
  Axes kept;
  for (auto axis = order.begin(); axis != order.end(); ++axis) {
    const std::uint64_t length = source.axes()[*axis].length;
    (axis < middle ? axes.outer : axis < inner ? axes.length : axes.inner) *= length;
    if (!is_kept(*axis)) continue;
    shape.push_back(length);
    kept.push_back(*axis);
  }
  source.transpose(order);
  const Strided values = source.elements();
  const DType dtype = wide && is_float(values.dtype) ? DType::f64 : usual_result(source, op);
  const NewArray made = numpy_empty(shape, dtype);
  MutableView target = made.elements;
  if (op == ReduceOp::sum && source.encoding() == Encoding::truth) target.dtype = DType::u64;
  call.run(values, [&](const RunOptions& run) {
    fault_in(*call.runtime, target);
    call.report() = reduce_into(*call.runtime, values, target, axes, op, run);
  });
  if (std::ranges::is_sorted(kept)) return made.array;
  nb::list back;
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    if (is_kept(axis)) back.append(std::ranges::find(kept, axis) - kept.begin());
  }
  return made.array.attr("transpose")(back);
}

std::uint64_t drop_zeros(Call& call, Source source, Source target) {
  const bool has_two_zeros = is_float(source.dtype());
  const bool is_swapped = source.is_swapped();
  const Strided values = source.as_bits().elements();
  const std::uint64_t sign = std::uint64_t{0x80}
                             << (is_swapped ? 0 : 8 * (size_of(values.dtype) - 1));
  return compact_values(call, values, target.as_bits().target(), 0, has_two_zeros ? sign : 0);
}

void bind_operations(nb::module_& module) {
  module.def("resized", [](const Shape& shape, nb::handle widths, bool grows) {
    const std::optional<std::vector<PadAxis>> axes = plain_widths(widths, shape);
    if (!axes) throw InvalidArgument("pad_width must be below 2**62");
    return as_tuple(resized(*axes, grows));
  });
  module.def(
      "pad",
      [](Call& call, nb::handle from, nb::handle to, nb::handle widths,
         std::optional<std::string_view> mode, std::uint64_t fill) {
        const Source source(from);
        pad_bits(call, source, Source(to), plain_widths(widths, source.shape()).value(),
                 mode ? std::optional(chosen("mode", all_pad_modes, *mode)) : std::nullopt, fill);
      },
      "call"_a, "source"_a, "target"_a, "widths"_a, "mode"_a.none(), "fill"_a);
  module.def("reduce", [](Call& call, nb::handle data, std::string_view op) {
    Source source(data);
    return reduce_all(call, source, chosen("op", all_reduce_ops, op));
  });
  module.def("reduce_along",
             [](Call& call, nb::handle data, std::string_view op, const Axes& axes, bool wide) {
               Source source(data);
               return reduce_along(call, source, chosen("op", all_reduce_ops, op), axes, wide);
             });
  module.def(
      "compact",
      [](Call& call, nb::handle from, nb::handle to, nb::handle drop) {
        Source target(to);
        if (target.encoding() == Encoding::truth) target.as_bits();
        return compact_values(call, Source(from).elements(), target.target(),
                              drop.is_none() ? std::nullopt : std::optional(from_python(drop)));
      },
      "call"_a, "values"_a, "buffer"_a, "drop"_a.none());
}

}  // namespace yoke::python
