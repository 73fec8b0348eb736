// The built-in workloads. The Python side has brought their arguments to these forms.
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>

#include "python/core/operand.hpp"
#include "yoke/compact.hpp"
#include "yoke/histogram.hpp"
#include "yoke/matmul.hpp"
#include "yoke/pad.hpp"
#include "yoke/reduce.hpp"

namespace yoke::python {
namespace {

using namespace nb::literals;

double bytes_in(const Elements& operand) {
  return static_cast<double>(operand.view().bytes().size);
}

Scalar from_python(nb::handle number) {
  if (nb::isinstance<nb::float_>(number)) return nb::cast<double>(number);
  return number < nb::int_(0) ? Scalar(nb::cast<std::int64_t>(number))
                              : Scalar(nb::cast<std::uint64_t>(number));
}

nb::object to_python(const Scalar& number) {
  if (number.is_float()) return nb::float_(number.to<double>().value());
  if (const std::optional<std::int64_t> value = number.to<std::int64_t>()) return nb::int_(*value);
  return nb::int_(number.to<std::uint64_t>().value());
}

nb::tuple find_extent(Call& call, nb::handle data, nb::handle keep) {
  const Elements samples(data);
  const std::optional<Elements> mask = maybe_operand(keep);
  Interval found;
  call.run(bytes_in(samples), [&](const RunOptions& run) {
    found = detail::selected_extent(*call.runtime, samples.view(), {.mask = view_of(mask)}, run);
  });
  return nb::make_tuple(to_python(Scalar::nearest(found.lo)), to_python(Scalar::nearest(found.hi)));
}

/// `bins` is their number, or their edges: as float64, or as the bytes of long doubles.
nb::tuple count(Call& call, nb::handle data, nb::handle bins,
                std::optional<std::pair<double, double>> range, nb::handle weigh, nb::handle keep,
                std::uint64_t groups, std::uint64_t run_length) {
  const Elements samples(data);
  const std::optional<Elements> weights = maybe_operand(weigh);
  const std::optional<Elements> mask = maybe_operand(keep);
  HistogramOptions options{.selection = {view_of(weights), view_of(mask), {groups, run_length}}};
  const bool has_edges = !nb::isinstance<nb::int_>(bins);
  if (has_edges) {
    const Elements edges(bins);
    const View given = edges.view();
    if (given.dtype == DType::f64) {
      options.edges.assign(given.as<double>().begin(), given.as<double>().end());
    } else {
      const std::span exact(static_cast<const long double*>(given.data),
                            given.size / sizeof(long double));
      options.exact_edges.assign(exact.begin(), exact.end());
    }
  } else {
    options.bins = nb::cast<std::uint64_t>(bins);
    if (range) options.range = {range->first, range->second};
  }
  HistogramRun result;
  call.run(bytes_in(samples), [&](const RunOptions& run) {
    result = histogram(*call.runtime, samples.view(), options, run);
  });
  call.report = std::move(result.report);
  return nb::make_tuple(to_numpy(weights ? View(result.sums) : View(result.counts)),
                        has_edges ? nb::borrow(bins) : to_numpy(result.edges));
}

/// Each axis is its length, and the padding before and after. `fill` is the bits of an element.
void pad_bits(Call& call, nb::handle from, nb::handle to,
              const std::vector<std::array<std::uint64_t, 3>>& axes, const std::string& mode,
              std::uint64_t fill) {
  const Elements source(from);
  const Elements target(to);
  PadOptions options{.fill = fill, .mode = chosen("mode", all_pad_modes, mode)};
  for (const auto& [length, before, after] : axes) options.axes.push_back({length, before, after});
  View unpadded = source.view();
  MutableView padded = target.target();
  unpadded.dtype = padded.dtype =
      chosen("dtype", all_dtypes, "u" + std::to_string(8 * size_of(padded.dtype)));
  call.run(bytes_in(target), [&](const RunOptions& run) {
    call.report = pad_into(*call.runtime, unpadded, padded, options, run);
  });
}

nb::object reduce_all(Call& call, nb::handle data, const std::string& op) {
  const Elements values(data);
  Reduction reduction(values.view(), {chosen("op", all_reduce_ops, op)});
  call.run(bytes_in(values),
           [&](const RunOptions& run) { call.report = call.runtime->run(reduction, run); });
  const ReducePartial result = reduction.partial();
  try {
    return to_python(result.value());
  } catch (const InvalidArgument& error) {
    // A sum is refused only if it does not fit. nanobind raises this type as OverflowError.
    if (result.op == ReduceOp::sum) throw std::overflow_error(error.what());
    throw;
  }
}

std::uint64_t compact_in_place(Call& call, nb::handle data, nb::handle drop) {
  const Elements buffer(data);
  const CompactOptions options{from_python(drop)};
  CompactRun result;
  call.run(bytes_in(buffer), [&](const RunOptions& run) {
    result = compact(*call.runtime, buffer.target(), options, run);
  });
  call.report = std::move(result.report);
  return result.kept;
}

void multiply(Call& call, nb::handle left, nb::handle right, nb::handle product, std::uint64_t m,
              std::uint64_t k, std::uint64_t n) {
  const Elements a(left);
  const Elements b(right);
  const Elements c(product);
  call.run(static_cast<double>(m * n) * static_cast<double>(k), [&](const RunOptions& run) {
    call.report =
        matmul(*call.runtime, a.view(), b.view(), c.target(), {.m = m, .n = n, .k = k}, run);
  });
}

}  // namespace

void bind_operations(nb::module_& module) {
  module.def("extent", &find_extent, "call"_a, "samples"_a, "mask"_a.none());
  module.def("histogram", &count, "call"_a, "samples"_a, "bins"_a, "range"_a.none(),
             "weights"_a.none(), "mask"_a.none(), "groups"_a, "run"_a);
  module.def("pad", &pad_bits);
  module.def("reduce", &reduce_all);
  module.def("compact", &compact_in_place);
  module.def("matmul", &multiply);
}

}  // namespace yoke::python
