#include "python/core/counts.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <string>

#include "python/core/fresh_pages.hpp"

namespace yoke::python {
namespace {

using namespace nb::literals;

/// Makes the axes that remain neighbours, and finds their groups.
Axes arrange(const Source& first, const std::optional<Axes>& counted, Samples& samples) {
  Axes order = first.memory_order();
  if (!counted) return order;
  const auto is_kept = [&](std::size_t axis) { return std::ranges::count(*counted, axis) == 0; };
  Axes given(order.size());
  std::iota(given.begin(), given.end(), 0);
  const auto after_kept =
      std::find_if_not(std::ranges::find_if(given, is_kept), given.end(), is_kept);
  const bool given_makes_groups = std::none_of(after_kept, given.end(), is_kept);
  const bool groups_lie_whole = std::ranges::is_partitioned(order, is_kept);
  if (groups_lie_whole || !given_makes_groups) {
    // The kept axes come first, as given. The counted ones stay in the memory's order.
    const auto first_counted = std::ranges::stable_partition(order, is_kept).begin();
    std::sort(order.begin(), first_counted);
  } else {
    order = given;
  }
  Groups& groups = samples.selection.groups;
  for (const std::size_t axis : order) {
    const std::uint64_t length = first.axes()[axis].length;
    if (is_kept(axis)) samples.kept.push_back(length);
    if (samples.kept.empty()) continue;
    (is_kept(axis) ? groups.count : groups.run) *= std::max<std::uint64_t>(length, 1);
  }
  return order;
}

/// A numpy array of zeros, and what a run adds to. Counts that are to be floats begin as integers.
class Totals {
 public:
  Totals(const Samples& samples, std::span<const std::uint64_t> bins, bool as_floats = false) {
    const Selection& selection = samples.selection;
    const std::uint64_t planes = selection.more_weights.size() + 1;
    Shape shape;
    shape.reserve(1 + samples.kept.size() + bins.size());
    if (planes > 1) shape.push_back(planes);
    shape.insert(shape.end(), samples.kept.begin(), samples.kept.end());
    shape.insert(shape.end(), bins.begin(), bins.end());
    double cells = 1;
    for (const std::uint64_t length : shape)
      cells *= static_cast<double>(std::max<std::uint64_t>(length, 1));
    if (cells > max_counts) refuse(std::span(shape).subspan(planes > 1 ? 1 : 0));
    const DType dtype = selection.weights || as_floats ? DType::f64 : DType::i64;
    // numpy clears on one thread. But it leaves fresh pages alone, and few samples may touch few.
    const auto size = static_cast<double>(samples.columns.front().size);
    is_clear_ = cells < 1 << 16 || (8 * cells >= always_fresh_bytes && cells > 4 * size);
    target_ = (is_clear_ ? numpy_zeros : numpy_empty)(shape, dtype);
    array = target_.array;
    // A run with no samples still has groups, and finds edges.
    if (std::ranges::count(samples.kept, 0) != 0)
      target_ = numpy_zeros(Shape{static_cast<std::uint64_t>(cells)}, dtype);
    if (!selection.weights) target_.elements.dtype = DType::u64;
  }

  /// It needs no GIL.
  [[nodiscard]] MutableView cleared(Runtime& runtime) const {
    if (!is_clear_) clear(runtime, target_.elements);
    return target_.elements;
  }

  nb::object array;

 private:
  [[noreturn]] static void refuse(std::span<const std::uint64_t> shape) {
    std::string sizes;
    for (const std::uint64_t length : shape)
      sizes += (sizes.empty() ? "" : " by ") + std::to_string(length);
    throw InvalidArgument(sizes + " bins are more than the " + std::to_string(max_counts) +
                          " that one run can hold");
  }

  NewArray target_;
  bool is_clear_;
};

void convert_to_floats(Runtime& runtime, std::span<std::uint64_t> counts) {
  detail::share_out(runtime, counts.size(), 1 << 15, [&](Range part) {
    for (std::uint64_t& cell : counts.subspan(part.begin, part.size()))
      cell = std::bit_cast<std::uint64_t>(static_cast<double>(static_cast<std::int64_t>(cell)));
  });
}

Interval extent_of(Call& call, const Samples& samples) {
  const Strided& values = samples.columns.front();
  Interval found;
  call.run(values, [&](const RunOptions& run) {
    found = detail::selected_extent(*call.runtime, values, samples.selection, run);
  });
  return found;
}

/// In the type that the samples are read as.
nb::object percentile_samples(Call& call, const Samples& samples,
                              const std::vector<double>& percents) {
  const Strided& column = samples.columns.front();
  const DType dtype = column.dtype;
  const NewArray found =
      numpy_empty(Shape{samples.selection.groups.count * percents.size()}, dtype);
  bool is_sorted = false;
  call.run(column, [&](const RunOptions& run) {
    is_sorted = detail::sort_percentiles(*call.runtime, column, percents, samples.selection,
                                         found.elements, run);
  });
  if (is_sorted) return found.array;
  auto* to = static_cast<std::byte*>(found.elements.data);
  for (const Scalar& value : percentiles_of(call, samples, percents)) {
    if (value.store(dtype, std::exchange(to, to + size_of(dtype)))) continue;
    throw InvalidArgument("a percentile needs a sample whose weight is above 0");
  }
  return found.array;
}

/// `ends` are the low ones for each of the `shares` in turn, and then the high ones.
nb::object all_between(nb::handle ends, const std::vector<double>& shares) {
  const std::span<const double> all = Source(ends).target().as<double>();
  const std::uint64_t size = all.size() / 2;
  const NewArray found = numpy_empty({&size, 1}, DType::f64);
  const std::span results = found.elements.as<double>();
  std::size_t at = 0;
  for (const double share : shares) {
    for (const std::size_t end = at + size / shares.size(); at < end; ++at)
      results[at] = between(all[at], all[size + at], share);
  }
  return found.array;
}

}  // namespace

Samples::Samples(Source first, const std::optional<Axes>& counted) {
  if (counted || first.axes().size() > 1) order_ = arrange(first, counted, *this);
  add_column(std::move(first));
}

Strided Samples::arranged(Source source) const {
  source.transpose(order_);
  return source.elements();
}

void Samples::add_weights(Source weights) {
  (selection.weights ? selection.more_weights.emplace_back() : selection.weights.emplace()) =
      arranged(std::move(weights));
}

HistogramOptions options_for(nb::handle bins, nb::handle range) {
  HistogramOptions options;
  if (nb::isinstance<nb::int_>(bins)) {
    options.bins = nb::cast<std::uint64_t>(bins);
    if (!range.is_none()) options.range = {nb::cast<double>(range[0]), nb::cast<double>(range[1])};
    return options;
  }
  const Source edges(bins);
  const View given = edges.target();
  if (given.dtype == DType::f64) {
    options.edges.assign(given.as<double>().begin(), given.as<double>().end());
  } else {
    const std::span exact(static_cast<const long double*>(given.data),
                          given.size / sizeof(long double));
    options.exact_edges.assign(exact.begin(), exact.end());
  }
  options.bins = options.edges.size() + options.exact_edges.size() - 1;
  return options;
}

std::pair<nb::object, nb::list> histogram_of(Call& call, const Samples& samples,
                                             std::span<const HistogramOptions> binnings,
                                             bool are_points, bool as_floats) {
  std::vector<HistogramAxis> axes;
  Shape bins(binnings.size());
  axes.reserve(binnings.size());
  for (const HistogramOptions& options : binnings) {
    bins[axes.size()] = options.bins;
    axes.push_back({samples.columns.at(axes.size()), options});
  }
  const Totals totals(samples, bins, as_floats);
  nb::list edges;
  std::vector<MutableView> targets;
  targets.reserve(axes.size());
  for (const auto& [column, options] : axes) {
    const DType dtype = column.dtype == DType::f32 && !are_points ? DType::f32 : DType::f64;
    const std::uint64_t count = options.bins + 1;
    const NewArray own = options.has_edges() ? NewArray{nb::none(), {nullptr, 0, dtype}}
                                             : numpy_empty({&count, 1}, dtype);
    targets.push_back(own.elements);
    edges.append(own.array);
  }
  call.run(samples.columns.front(), [&](const RunOptions& run) {
    const MutableView cells = totals.cleared(*call.runtime);
    call.report() = detail::histogram_into(*call.runtime, std::move(axes), samples.selection, cells,
                                           targets, run);
    if (as_floats && !samples.selection.weights)
      convert_to_floats(*call.runtime, cells.as<std::uint64_t>());
  });
  return {totals.array, edges};
}

nb::object bincount_of(Call& call, const Samples& samples, std::uint64_t least_bins) {
  const Strided& values = samples.columns.front();
  const auto count = [&](std::uint64_t bins) {
    const Totals totals(samples, {&bins, 1});
    detail::CountedIntegers counted{.all_fit = true};
    if (bins == 0) return totals.array;
    call.run(values, [&](const RunOptions& run) {
      counted = detail::bincount_into(*call.runtime, values, bins, samples.selection,
                                      totals.cleared(*call.runtime), run);
    });
    call.report() = std::move(counted.report);
    return counted.all_fit ? totals.array : nb::object();
  };
  // A caller who names a length mostly knows the greatest sample, which saves the pass to find it.
  if (nb::object totals = least_bins != 0 ? count(least_bins) : nb::object()) return totals;
  const auto [least, greatest] = extent_of(call, samples);
  if (least < 0) throw InvalidArgument("x must have no negative elements");
  const auto bins = static_cast<std::uint64_t>(std::clamp<long double>(greatest + 1, 0, ~0ULL));
  if (nb::object totals = count(std::max(bins, least_bins))) return totals;
  throw Error("x changed while it was counted");
}

std::vector<Scalar> percentiles_of(Call& call, const Samples& samples,
                                   std::span<const double> percents) {
  const Strided& column = samples.columns.front();
  std::vector<Scalar> values;
  call.run(column, [&](const RunOptions& run) {
    values = percentiles(*call.runtime, column, percents, samples.selection, run);
  });
  return values;
}

double between(double low, double high, double share) {
  const double gap = high - low;
  if (!std::isfinite(gap)) return low == high ? low : low * (1 - share) + high * share;
  return share < 0.5 ? low + gap * share : high - gap * (1 - share);
}

void bind_counts(nb::module_& module) {
  const auto make_samples = [](Samples* place, const nb::list& columns, const nb::list& weights,
                               nb::handle mask, const std::optional<Axes>& counted) {
    Samples samples{Source(columns[0]), counted};
    for (std::size_t index = 1; index < columns.size(); ++index)
      samples.add_column(Source(columns[index]));
    for (const nb::handle each : weights) samples.add_weights(Source(each));
    if (!mask.is_none()) samples.set_mask(Source(mask));
    new (place) Samples(std::move(samples));
  };
  nb::class_<Samples>(module, "Samples")
      .def("__init__", make_samples, "columns"_a, "weights"_a, "mask"_a.none(), "counted"_a.none(),
           nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>());
  module.def(
      "extent",
      [](Call& call, nb::handle data, nb::handle mask) {
        Samples samples{Source(data), std::nullopt};
        if (!mask.is_none()) samples.set_mask(Source(mask));
        const auto [lo, hi] = extent_of(call, samples);
        return nb::make_tuple(to_python(Scalar::nearest(lo)), to_python(Scalar::nearest(hi)));
      },
      "call"_a, "samples"_a, "mask"_a.none());
  module.def("histogram", [](Call& call, const Samples& samples, const nb::list& axes,
                             bool are_points, bool as_floats) {
    std::vector<HistogramOptions> binnings;
    for (const nb::handle axis : axes) binnings.push_back(options_for(axis[0], axis[1]));
    return histogram_of(call, samples, binnings, are_points, as_floats);
  });
  module.def("bincount", &bincount_of);
  module.def("percentiles", &percentile_samples);
  module.def("between", &all_between);
}

}  // namespace yoke::python
