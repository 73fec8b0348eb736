// Histograms and percentiles. Bins are those of numpy.histogram: half-open, and the last one
// closed.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "yoke/runtime.hpp"
#include "yoke/scalar.hpp"
#include "yoke/selection.hpp"

namespace yoke {

namespace detail {
struct BinnedFill;
class FillWorker;
}  // namespace detail

inline constexpr std::uint64_t max_bins = std::uint64_t{1} << 24;
/// Those of all the axes, groups and weights of one run.
inline constexpr std::uint64_t max_counts = std::uint64_t{1} << 28;
inline constexpr unsigned max_histogram_axes = 16;

/// For HistogramOptions::bins: one bin centred on each integer in the range. Integer samples only.
inline constexpr std::uint64_t each_integer = ~std::uint64_t{0};

/// Its ends hold any sample exactly, a 64-bit integer too.
struct Interval {
  long double lo = 0;
  long double hi = 0;

  /// Widens it to hold `other`, as the extents of two pieces are joined. A NaN spreads.
  void merge(const Interval& other);

  bool operator==(const Interval&) const = default;
};

/// The extent of no samples at all.
inline constexpr Interval no_extent{std::numeric_limits<long double>::infinity(),
                                    -std::numeric_limits<long double>::infinity()};

enum class Split : std::uint8_t {
  input,   ///< A task is a stretch of samples, counted into every bin.
  output,  ///< A task is a bin. Each claim reads every sample and counts only its own bins.
};

struct HistogramOptions {
  std::uint64_t bins = 256;  ///< 1 to max_bins, or each_integer.
  /// The default spans the samples: min..max, value-0.5..value+0.5 if they are constant, and 0..1
  /// if there are none. It must be finite, and wide enough for the edges to increase.
  std::optional<Interval> range{};
  /// The samples' min and max, if known. With no `range`, it saves the pass that finds them, and
  /// gives the parts of a larger data set the edges that the whole would get.
  std::optional<Interval> extent{};
  Split split = Split::input;
  std::uint64_t task_size = 0;  ///< Samples in a task, under Split::input; 0 for up to 256 KiB.
  /// For f32 samples that were stored as f16: gives them the edges that numpy would, which are f16.
  bool half_edges = false;
  /// Uneven bins, in place of `bins` and `range`. They must not descend, and may be infinite.
  std::vector<double> edges{};
  bool log = false;       ///< Spaces the edges evenly in the logarithm. The range must lie above 0.
  Selection selection{};  ///< Only under Split::input. The groups share their edges.
  /// In place of `edges`, for 64-bit integers that a double would round.
  std::vector<long double> exact_edges{};

  [[nodiscard]] bool has_edges() const { return !edges.empty() || !exact_edges.empty(); }
};

struct HistogramResult {
  std::vector<std::uint64_t> counts{};  ///< One group after another. Empty if there are weights.
  std::vector<double> edges{};          ///< One more than the bins.
  /// How many samples are in no bin, in all the groups. Those that the mask leaves out are not
  /// here.
  std::uint64_t below = 0;
  std::uint64_t above = 0;
  std::uint64_t nan = 0;
  /// The sums of the weights, in place of the counts. They are added in double and in no fixed
  /// order, so n of them are within (n - 1) * 2^-53 times the sum of their sizes, to first order.
  /// Those of each of `more_weights` follow those of `weights`.
  std::vector<double> sums{};
  /// Empty, unless the samples are 64-bit integers and an edge is 2^52 or more from 0. These are
  /// then the edges that were used, and `edges` has the nearest doubles.
  std::vector<long double> exact_edges{};

  /// Adds the counts of another piece of the data. Throws InvalidArgument unless the edges are the
  /// same, which takes a `range`, or the `extent` of all the pieces. It is a Partial.
  void merge(const HistogramResult& other);
  auto fields() { return std::tie(counts, edges, below, above, nan, sums, exact_edges); }
  static constexpr bool any_order = true;

  bool operator==(const HistogramResult&) const = default;
};

/// The workload behind histogram().
class Histogram {
 public:
  /// Throws InvalidArgument for bad options, or where needs_extent() holds.
  Histogram(const Strided& samples, const HistogramOptions& options);
  Histogram(Histogram&&) = default;
  Histogram& operator=(Histogram&&) = default;

  /// Whether the options lack an `extent` that samples of this type need before they are counted.
  static bool needs_extent(DType dtype, const HistogramOptions& options);

  /// That of the last run, unspecified if it failed.
  [[nodiscard]] HistogramResult result() const;

  using State = std::shared_ptr<detail::FillWorker>;

  [[nodiscard]] Plan plan() const;
  void before_run();
  State make_state(Side side);
  void cpu(const Claim& claim, State& state);
  static void merge(State& state);
  GpuBody gpu(GpuContext& gpu);

 private:
  std::shared_ptr<detail::BinnedFill> binned_;
};

/// The samples' min and max, for HistogramOptions::extent. no_extent if there are no samples, and
/// NaN if any is NaN.
Interval extent(Runtime& runtime, const Strided& samples, const RunOptions& run = {});

struct HistogramRun : HistogramResult {
  Report report{};  ///< Of the counting. A pass to find the extent is a run of its own before it.
};

HistogramRun histogram(Runtime& runtime, const Strided& samples,
                       const HistogramOptions& options = {}, const RunOptions& run = {});

/// Counts each integer from 0 to the greatest sample, in at least `min_bins` bins. The result has
/// no edges. Throws InvalidArgument for floats, and for a negative sample.
HistogramRun bincount(Runtime& runtime, const Strided& samples, std::uint64_t min_bins = 0,
                      const Selection& selection = {}, const RunOptions& run = {});

/// One coordinate of each point, and how it is cut into bins. The options have no selection.
struct HistogramAxis {
  Strided samples;
  HistogramOptions options{};
};

/// As in a HistogramResult. Within a group, the last axis varies fastest.
struct JointHistogram {
  std::vector<std::uint64_t> counts{};
  std::vector<double> sums{};
  std::vector<std::vector<double>> edges{};  ///< For each axis.
  std::vector<std::vector<long double>> exact_edges{};
  std::uint64_t outside = 0;  ///< The points that are in no bin of some axis.

  /// As HistogramResult::merge.
  void merge(const JointHistogram& other);
  auto fields() { return std::tie(counts, sums, edges, exact_edges, outside); }
  static constexpr bool any_order = true;

  bool operator==(const JointHistogram&) const = default;
};

struct JointHistogramRun : JointHistogram {
  Report report{};
};

/// Counts points by all their coordinates at once, which may differ in type.
JointHistogramRun histogramdd(Runtime& runtime, const std::vector<HistogramAxis>& axes,
                              const Selection& selection = {}, const RunOptions& run = {});

/// For each group in turn, the sample at each of `percents`, which are from 0 to 100. They are
/// those of numpy.percentile's method "inverted_cdf"; NaN for a group that holds a NaN, or nothing.
/// It takes a pass for each 16 bits of the type, or more if there are many groups or percents.
std::vector<Scalar> percentiles(Runtime& runtime, const Strided& samples,
                                std::span<const double> percents, const Selection& selection = {},
                                const RunOptions& run = {});

/// The same results by plain loops on one thread, from host memory.
namespace reference {
Interval extent(View samples);
HistogramResult histogram(View samples, const HistogramOptions& options = {});
std::vector<Scalar> percentiles(View samples, std::span<const double> percents,
                                const Selection& selection = {});
}  // namespace reference

namespace detail {

// These add to `totals` in host memory, which are u64 counts or f64 sums, and hold none themselves.

/// Each axis writes its `edges`, unless that view is empty. Those of f32 samples are f32's if the
/// view is, and else f64's.
Report histogram_into(Runtime& runtime, std::vector<HistogramAxis> axes, const Selection& selection,
                      MutableView totals, std::span<const MutableView> edges,
                      const RunOptions& run);

struct CountedIntegers {
  bool all_fit = false;  ///< No sample was negative, or beyond the bins.
  Report report{};
};

CountedIntegers bincount_into(Runtime& runtime, const Strided& samples, std::uint64_t bins,
                              const Selection& selection, MutableView totals,
                              const RunOptions& run);

/// percentiles(), into `results` of the samples' type; or else false, if the groups are not of the
/// short kind that it sorts.
bool sort_percentiles(Runtime& runtime, const Strided& samples, std::span<const double> percents,
                      const Selection& selection, MutableView results, const RunOptions& run);

// The steps of percentiles(), for data in pieces.

struct DigitPass {
  unsigned shift = 0;
  unsigned digit_bits = 0;
  std::uint32_t wanted = 0;
  std::vector<std::uint64_t> prefixes{};
};

struct DigitCounts {
  std::vector<double> table{};  ///< For each group: each digit of each prefix, and then the NaNs.

  void merge(const DigitCounts& other);
  auto fields() { return std::tie(table); }
  static constexpr bool any_order = true;
};

DigitCounts count_digits(Runtime& runtime, const Strided& samples, const Selection& selection,
                         const DigitPass& pass, const RunOptions& run);

/// It gives the counts of all the data.
using CountDigits = std::function<DigitCounts(const DigitPass&)>;

/// Fewer `slots` in a table make the digits narrower, and the passes more. The `extent` of
/// integers, if it is known, saves the passes for the digits that they all share. So do the
/// `idle` bits at the low end of floats, which are 0 in all.
std::vector<Scalar> search_percentiles(DType dtype, std::span<const double> percents,
                                       const Selection& selection, const CountDigits& count,
                                       std::uint64_t slots = ~std::uint64_t{0},
                                       Interval extent = no_extent, unsigned idle = 0);
/// `count` selects by the mask alone.
Interval masked_extent(DType dtype, const CountDigits& count);
/// That of the samples which the mask, if there is one, leaves in; and the reference for it.
Interval selected_extent(Runtime& runtime, const Strided& samples, const Selection& selection,
                         const RunOptions& run);
Interval plain_extent(View samples, const Selection& selection);
/// The percentile is the first sample at which the weight, or the number of samples, reaches this.
double weight_to_reach(double percent, double total, bool weighted);

}  // namespace detail

}  // namespace yoke
