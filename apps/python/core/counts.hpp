// Histograms and percentiles, of arguments that have been checked.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "python/core/source.hpp"
#include "yoke/histogram.hpp"

namespace yoke::python {

/// The arrays of one count, which are all of one shape. It puts their axes in the order that reads
/// best, the same for all.
class Samples {
 public:
  /// There is a group for each index of the axes that are not `counted`. By default all are.
  Samples(Source first, const std::optional<Axes>& counted);

  void add_column(Source coordinates) { columns.push_back(arranged(std::move(coordinates))); }
  void add_weights(Source weights);
  void set_mask(Source mask) { selection.mask = arranged(std::move(mask.as_bits())); }

  std::vector<Strided> columns;
  Selection selection;
  Shape kept;  ///< The lengths of the groups' axes.

 private:
  [[nodiscard]] Strided arranged(Source source) const;

  Axes order_;
};

// The totals have the groups' axes and then the bins'. Several weights add an axis in front.

/// `bins` are a number, or edges: as float64, or as the bytes of long doubles.
HistogramOptions options_for(nb::handle bins, nb::handle range);

/// There are `binnings` for each column. It returns the totals and a list of each axis's edges,
/// with None for those that were given. Those of float32 samples are float32, unless they
/// `are_points`. Counts are int64, unless they are wanted `as_floats`.
std::pair<nb::object, nb::list> histogram_of(Call& call, const Samples& samples,
                                             std::span<const HistogramOptions> binnings,
                                             bool are_points, bool as_floats);
nb::object bincount_of(Call& call, const Samples& samples, std::uint64_t least_bins);

/// Those of each group in turn.
std::vector<Scalar> percentiles_of(Call& call, const Samples& samples,
                                   std::span<const double> percents);
/// That `share` of the way from one to the other, and never beyond either.
double between(double low, double high, double share);

}  // namespace yoke::python
