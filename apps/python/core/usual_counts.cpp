// The usual calls for histograms and percentiles.
#define IMATH_HALF_NO_LOOKUP_TABLE  // The table is in a library that yoke does not link.
#include <Imath/half.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>
#include <utility>

#include "python/core/counts.hpp"
#include "python/core/usual.hpp"
#include "yoke/detail/share_out.hpp"

namespace yoke::python {
namespace {

using namespace nb::literals;

bool is_flag(nb::handle given) { return given.is_none() || PyBool_Check(given.ptr()); }

/// Whether numpy takes the range as it is: not widened, refused, or in a type of its own.
bool is_plain_range(nb::handle range) {
  constexpr std::int64_t limit = std::int64_t{1} << 52;
  const auto is_end = [](nb::handle end) {
    return PyFloat_CheckExact(end.ptr()) ? std::abs(nb::cast<double>(end)) < limit
                                         : is_int(end, 1 - limit, limit - 1);
  };
  return is_list(range, 2) && is_end(range[0]) && is_end(range[1]) && range[0] < range[1];
}

/// Adds an array of weights, or each of a list of them. None adds nothing.
bool take_weights(UsualCall& usual, const Source& first, nb::handle given, Samples& samples) {
  const auto take = [&](nb::handle array) {
    std::optional<Source> weights = usual.take(array);
    if (!weights || !weights->has_shape_of(first)) return false;
    samples.add_weights(*std::move(weights));
    return true;
  };
  if (!PyList_CheckExact(given.ptr())) return given.is_none() || take(given);
  const std::size_t count = nb::len(given);
  return count > 1 && count <= max_weights && !first.axes().empty() &&
         std::all_of(given.begin(), given.end(), take);
}

nb::object with_densities(const nb::object& counts, const nb::list& edges) {
  static nb::handle known;
  return imported(known, "yoke._histogram", "densities")(counts, edges);
}

/// The same for one row of counts, in a tenth of numpy's time. It is null for anything else, and
/// where numpy would warn.
nb::object plain_densities(Runtime& runtime, nb::handle totals, nb::handle edges) {
  const Source row(totals);
  const Source ends(edges);
  if (row.axes().size() != 1 || row.dtype() != DType::i64 || ends.encoding() != Encoding::plain)
    return {};
  const std::span<const std::int64_t> counts = row.target().as<std::int64_t>();
  constexpr std::uint64_t grain = 1 << 13;
  std::atomic<std::int64_t> sum = 0;
  detail::share_out(runtime, counts.size(), grain, [&](Range bins) {
    const std::span some = counts.subspan(bins.begin, bins.size());
    sum += std::reduce(some.begin(), some.end());
  });
  const NewArray made = numpy_empty(row.shape(), DType::f64);
  const std::span densities = made.elements.as<double>();
  std::atomic<bool> are_finite = true;
  const auto divide = [&, total = static_cast<double>(sum)](const auto& edge) {
    detail::share_out(runtime, counts.size(), grain, [&](Range bins) {
      for (std::size_t bin = bins.begin; bin < bins.end; ++bin)
        densities[bin] = static_cast<double>(counts[bin]) / (edge[bin + 1] - edge[bin]) / total;
      const auto is_finite = [](double each) { return std::isfinite(each); };
      if (!std::ranges::all_of(densities.subspan(bins.begin, bins.size()), is_finite))
        are_finite = false;
    });
  };
  ends.dtype() == DType::f32 ? divide(ends.target().as<float>())
                             : divide(ends.target().as<double>());
  return are_finite ? made.array : nb::object();
}

/// Whether they are edges that the core can take as they are.
bool are_ready(nb::handle bins) {
  if (!is_numpy(bins) || !NumpyFacts(bins).has_numbers) return false;
  const Source edges(bins);
  return edges.dtype() == DType::f64 && edges.axes().size() == 1 && edges.size() > 1 &&
         edges.elements().is_packed();
}

/// Whether all the weights, if there are any, are floats of one type.
bool weigh_alike(const Selection& selection) {
  return !selection.weights ||
         (is_float(selection.weights->dtype) &&
          std::ranges::all_of(selection.more_weights, [&](const Strided& more) {
            return more.dtype == selection.weights->dtype;
          }));
}

/// As histogram_of, in even bins with float16 edges. The totals are null where numpy gives up on
/// those, and the core would fall back on float32's or refuse in its terms.
std::pair<nb::object, nb::list> halves_counted(Call& call, const Samples& samples, nb::handle bins,
                                               nb::handle range) try {
  HistogramOptions binning = options_for(bins, range);
  binning.half_edges = true;
  auto [totals, edges] = histogram_of(call, samples, {&binning, 1}, false, false);
  const std::span all = Source(edges[0]).target().as<float>();
  const auto is_half = [](float edge) {
    return imath_half_to_float(imath_float_to_half(edge)) == edge;
  };
  const bool overflows = range.is_none() && all.back() - all.front() > HALF_MAX;
  if (overflows || !std::ranges::all_of(all, is_half)) return {};
  edges[0] = numpy_cast(edges[0], nb::str("e"));
  return {totals, edges};
} catch (const InvalidArgument&) {
  return {};
}

nb::object histogram(nb::handle array, nb::handle bins, nb::handle range, nb::handle density,
                     nb::handle weights, nb::handle mask, nb::handle axis,
                     const nb::kwargs& options) {
  UsualCall usual;
  const std::optional<Source> source = usual.take(array);
  if (!source || !is_flag(density)) return nb::none();
  const std::optional<Axes> counted =
      axis.is_none() ? std::nullopt : plain_axes(axis, source->axes().size());
  // Without a range, only the samples tell whether float64 can hold the edges of 64-bit integers.
  const bool is_wide = size_of(source->dtype()) == 8 && !is_float(source->dtype());
  const bool are_even =
      is_int(bins, 1, max_bins) && (range.is_none() ? !is_wide : is_plain_range(range));
  if ((!are_even && !(range.is_none() && are_ready(bins))) || counted.has_value() == axis.is_none())
    return nb::none();
  Samples samples(*source, counted);
  if (!take_weights(usual, *source, weights, samples) || !weigh_alike(samples.selection))
    return nb::none();
  if (!mask.is_none()) {
    std::optional<Source> keep = usual.take(mask);
    if (!keep || !keep->has_shape_of(*source) || size_of(keep->dtype()) != 1) return nb::none();
    samples.set_mask(*std::move(keep));
  }
  Call* const call = usual.begin(options);
  if (call == nullptr) return nb::none();

  const bool are_halves = are_even && source->encoding() == Encoding::f16;
  auto [totals, edges] =
      are_halves ? halves_counted(*call, samples, bins, range)
                 : histogram_of(*call, samples, std::array{options_for(bins, range)}, false, false);
  if (!totals) return nb::none();
  if (!are_even) edges[0] = bins;
  if (const auto& first = samples.selection.weights; first && first->dtype == DType::f32)
    totals = numpy_cast(totals, numpy_dtype(DType::f32));
  if (density.ptr() != Py_True) return nb::make_tuple(totals, edges[0]);
  const nb::object densities = plain_densities(*call->runtime, totals, edges[0]);
  return nb::make_tuple(densities ? densities : with_densities(totals, edges), edges[0]);
}

/// The counts and a list of edges. The `columns` have one shape.
nb::object points_counted(UsualCall& usual, std::vector<Source> columns, nb::handle bins,
                          nb::handle range, nb::handle density, nb::handle weights,
                          const nb::kwargs& options) {
  const std::size_t count = columns.size();
  if (!is_list(range, count) || !is_flag(density)) return nb::none();
  Samples samples(columns.front(), std::nullopt);
  std::vector<HistogramOptions> binnings;
  binnings.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    const nb::object own_bins = is_list(bins, count) ? nb::object(bins[index]) : nb::borrow(bins);
    const nb::object own_range = range[index];
    if (!is_int(own_bins, 1, max_bins) || !is_plain_range(own_range)) return nb::none();
    binnings.push_back(options_for(own_bins, own_range));
    if (index != 0) samples.add_column(std::move(columns[index]));
  }
  Call* const call =
      take_weights(usual, columns.front(), weights, samples) ? usual.begin(options) : nullptr;
  if (call == nullptr) return nb::none();
  auto [totals, edges] = histogram_of(*call, samples, binnings, true, true);
  return nb::make_tuple(density.ptr() == Py_True ? with_densities(totals, edges) : totals, edges);
}

nb::object histogram2d(nb::handle x, nb::handle y, nb::handle bins, nb::handle range,
                       nb::handle density, nb::handle weights, const nb::kwargs& options) {
  UsualCall usual;
  const std::optional<Source> first = usual.take(x);
  const std::optional<Source> second = first ? usual.take(y) : std::nullopt;
  if (!second || !second->has_shape_of(*first)) return nb::none();
  const nb::object found =
      points_counted(usual, {*first, *second}, bins, range, density, weights, options);
  return found.is_none() ? found : nb::make_tuple(found[0], found[1][0], found[1][1]);
}

nb::object histogramdd(nb::handle sample, nb::handle bins, nb::handle range, nb::handle density,
                       nb::handle weights, const nb::kwargs& options) {
  UsualCall usual;
  const std::optional<Source> points = usual.take(sample);
  if (!points || points->axes().size() != 2) return nb::none();
  const std::uint64_t count = points->axes()[1].length;
  if (count == 0 || count > max_histogram_axes) return nb::none();
  std::vector<Source> columns;
  columns.reserve(count);
  while (columns.size() < count) columns.push_back(points->column(columns.size()));
  return points_counted(usual, std::move(columns), bins, range, density, weights, options);
}

nb::object bincount(nb::handle x, nb::handle weights, nb::handle least_bins,
                    const nb::kwargs& options) {
  UsualCall usual;
  const std::optional<Source> source = usual.take(x);
  if (!source || source->axes().size() != 1 || is_float(source->dtype()) ||
      !is_int(least_bins, 0, max_counts))
    return nb::none();
  Samples samples(*source, std::nullopt);
  Call* const call =
      take_weights(usual, *source, weights, samples) ? usual.begin(options) : nullptr;
  return call != nullptr ? bincount_of(*call, samples, nb::cast<std::uint64_t>(least_bins))
                         : nb::none();
}

/// Of all the samples, by the linear method.
nb::object percentile(nb::handle array, nb::handle q, const nb::kwargs& options) {
  UsualCall usual;
  const std::optional<Source> source = usual.take(array);
  const bool is_several = PyList_CheckExact(q.ptr()) || PyTuple_CheckExact(q.ptr());
  const nb::object percents = is_several ? nb::borrow(q) : nb::make_tuple(q);
  // A lone percent leaves floats their own type, of which the core lacks float16.
  if (!source || source->size() == 0 || nb::len(percents) == 0 ||
      (!is_several && source->encoding() != Encoding::plain))
    return nb::none();
  const auto size = static_cast<double>(source->size());
  std::vector<double> shares;
  std::vector<double> reached;
  for (const nb::handle each : percents) {
    if (!PyFloat_CheckExact(each.ptr()) && !is_int(each, 0, 100)) return nb::none();
    const auto percent = nb::cast<double>(each);
    if (std::isnan(percent) || percent < 0 || percent > 100) return nb::none();
    const double place = percent / 100 * (size - 1);
    shares.push_back(place - std::floor(place));
    for (const double rank : {std::floor(place), std::ceil(place)})
      reached.push_back((rank + 0.5) * 100 / size);
  }
  Call* const call = usual.begin(options);
  if (call == nullptr) return nb::none();
  const std::vector<Scalar> ends = percentiles_of(*call, Samples(*source, std::nullopt), reached);
  const NewArray found = numpy_empty(Shape{shares.size()}, DType::f64);
  for (std::size_t which = 0; which < shares.size(); ++which) {
    found.elements.as<double>()[which] =
        between(static_cast<double>(ends[2 * which].exact()),
                static_cast<double>(ends[2 * which + 1].exact()), shares[which]);
  }
  if (is_several) return found.array;
  const DType dtype = is_float(source->dtype()) ? source->dtype() : DType::f64;
  return numpy_dtype(dtype).attr("type")(found.elements.as<double>().front());
}

}  // namespace

void bind_usual_counts(nb::module_& module) {
  const auto optional = none_by_default;
  module.def("is_plain_range", &is_plain_range, nb::arg().none());
  define_usual(module, "usual_histogram", &histogram, "a"_a, "bins"_a = 10, optional("range"),
               optional("density"), optional("weights"), nb::kw_only(), optional("mask"),
               optional("axis"));
  define_usual(module, "usual_histogram2d", &histogram2d, "x"_a, "y"_a, "bins"_a = 10,
               optional("range"), optional("density"), optional("weights"));
  define_usual(module, "usual_histogramdd", &histogramdd, "sample"_a, "bins"_a = 10,
               optional("range"), optional("density"), optional("weights"));
  define_usual(module, "usual_bincount", &bincount, nb::arg(), optional("weights"),
               "minlength"_a = 0);
  define_usual(module, "usual_percentile", &percentile, "a"_a, "q"_a);
}

}  // namespace yoke::python
