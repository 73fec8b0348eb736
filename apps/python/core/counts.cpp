// Histograms and percentiles. The Python side has brought their arguments to these forms.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <forward_list>

#include "python/core/source.hpp"
#include "yoke/histogram.hpp"

namespace yoke::python {
namespace {

using namespace nb::literals;

/// Weights, a mask and groups, which are their number and the samples in a run.
class Chosen {
 public:
  Chosen(const nb::list& weights, nb::handle mask, std::pair<std::uint64_t, std::uint64_t> groups)
      : selection{.groups = {groups.first, groups.second}} {
    if (!mask.is_none()) selection.mask = held_.emplace_front(mask, true).elements();
    for (const nb::handle each : weights) {
      (selection.weights ? selection.more_weights.emplace_back() : selection.weights.emplace()) =
          held_.emplace_front(each).elements();
    }
  }
  Chosen(const Chosen&) = delete;
  Chosen& operator=(const Chosen&) = delete;

  Selection selection;

 private:
  std::forward_list<Source> held_;
};

/// With nothing beside them, samples may be read in any order.
Strided samples_of(Source& source, bool is_alone) {
  if (is_alone && source.axes().size() > 1) source.transpose(source.memory_order());
  return source.elements();
}

Interval extent_of(Call& call, nb::handle data, nb::handle mask) {
  const Chosen chosen({}, mask, {1, 1});
  Source source(data);
  const Strided samples = samples_of(source, mask.is_none());
  Interval found;
  call.run(bytes_in(samples), [&](const RunOptions& run) {
    found = detail::selected_extent(*call.runtime, samples, chosen.selection, run);
  });
  return found;
}

/// `bins` is their number, or their edges: as float64, or as the bytes of long doubles.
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
  return options;
}

nb::object edges_as(DType dtype, const std::vector<double>& edges) {
  nb::object array = numpy_empty(nb::int_(edges.size()), numpy_dtype(dtype));
  const MutableView to = Source(array).target();
  if (dtype == DType::f64) {
    std::ranges::copy(edges, to.data_as<double>());
  } else {
    std::ranges::transform(edges, to.data_as<float>(),
                           [](double edge) { return static_cast<float>(edge); });
  }
  return array;
}

const Selection& selection_of(const Chosen* chosen) {
  static const Selection everything;
  return chosen != nullptr ? chosen->selection : everything;
}

/// Each axis is its samples, its bins and its range. It returns the edges of the first, unless they
/// were given.
nb::object count(Call& call, const nb::list& given, const Chosen* chosen, nb::handle totals) {
  const Selection& selection = selection_of(chosen);
  std::forward_list<Source> held;
  std::vector<HistogramAxis> axes;
  for (const nb::handle axis : given) {
    axes.push_back({samples_of(held.emplace_front(axis[0]), chosen == nullptr && given.size() == 1),
                    options_for(axis[1], axis[2])});
  }
  const bool has_edges = axes.at(0).options.has_edges();
  const DType edge_type = axes[0].samples.dtype == DType::f32 ? DType::f32 : DType::f64;
  const Source target(totals, !selection.weights);
  JointHistogramRun result;
  call.run(bytes_in(axes[0].samples), [&](const RunOptions& run) {
    result =
        detail::histogram_into(*call.runtime, std::move(axes), selection, target.target(), run);
  });
  call.report = std::move(result.report);
  return has_edges ? nb::none() : edges_as(edge_type, result.edges.front());
}

void count_integers(Call& call, nb::handle data, std::uint64_t bins, const Chosen* chosen,
                    nb::handle totals) {
  const Selection& selection = selection_of(chosen);
  const Source source(data);
  const Source target(totals, !selection.weights);
  const Strided samples = source.elements();
  call.run(bytes_in(samples), [&](const RunOptions& run) {
    call.report =
        detail::bincount_into(*call.runtime, samples, bins, selection, target.target(), run);
  });
}

/// It returns those of each group in turn, in the type that the samples are read as.
nb::object find_percentiles(Call& call, nb::handle data, const std::vector<double>& percents,
                            const Chosen& chosen) {
  const Source source(data);
  const Strided samples = source.elements();
  std::vector<Scalar> values;
  call.run(bytes_in(samples), [&](const RunOptions& run) {
    values = percentiles(*call.runtime, samples, percents, chosen.selection, run);
  });
  nb::object found = numpy_empty(nb::int_(values.size()), numpy_dtype(samples.dtype));
  auto* to = static_cast<std::byte*>(Source(found).target().data);
  for (const Scalar& value : values) {
    if (value.store(samples.dtype, std::exchange(to, to + size_of(samples.dtype)))) continue;
    throw InvalidArgument("a percentile needs a sample whose weight is above 0");
  }
  return found;
}

}  // namespace

void bind_counts(nb::module_& module) {
  nb::class_<Chosen>(module, "Selection")
      .def(nb::init<const nb::list&, nb::handle, std::pair<std::uint64_t, std::uint64_t>>(),
           "weights"_a, "mask"_a.none(), "groups"_a, nb::keep_alive<1, 2>(),
           nb::keep_alive<1, 3>());
  module.def(
      "extent",
      [](Call& call, nb::handle samples, nb::handle mask) {
        const auto [lo, hi] = extent_of(call, samples, mask);
        return nb::make_tuple(to_python(Scalar::nearest(lo)), to_python(Scalar::nearest(hi)));
      },
      "call"_a, "samples"_a, "mask"_a.none());
  module.def("even_edges", [](double lo, double hi, std::uint64_t bins) {
    return edges_as(DType::f64, detail::even_edges({lo, hi}, bins));
  });
  module.def("histogram", &count, "call"_a, "axes"_a, "selection"_a.none(), "totals"_a);
  module.def("bincount", &count_integers, "call"_a, "samples"_a, "bins"_a, "selection"_a.none(),
             "totals"_a);
  module.def("percentiles", &find_percentiles);
}

}  // namespace yoke::python
