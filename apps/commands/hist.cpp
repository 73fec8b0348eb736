#include <chrono>
#include <optional>

#include "commands/bars.hpp"
#include "framework/base/words.hpp"
#include "yoke/histogram.hpp"
#include "yoke/observer.hpp"
#include "yoke/piecewise.hpp"

namespace yoke::cli {
namespace {

bool splits_input(const plugin::Arguments& arguments) {
  return arguments.text("--split") == "input";
}

HistogramOptions histogram_options(const plugin::Host& host) {
  const plugin::Arguments& arguments = host.arguments();
  HistogramOptions options{.bins = arguments.text("--bins") == "each"
                                       ? each_integer
                                       : arguments.whole("--bins", {1, max_bins}),
                           .split = splits_input(arguments) ? Split::input : Split::output,
                           .task_size = host.task_size(),
                           .half_edges = host.layout(0).half};
  if (arguments.has("--range")) {
    options.range = {arguments.real("--range", 0), arguments.real("--range", 1)};
  }
  // A histogram of no samples refuses bad options before the real ones are read.
  HistogramOptions trial = options;
  if (!trial.range) trial.extent = {0, 1};
  static_cast<void>(Histogram({nullptr, 0, host.layout(0).dtype}, trial));
  return options;
}

HistogramResult plain_histogram(plugin::Host& host, HistogramOptions options) {
  // The reference finds the extent for itself, so that pass is checked too.
  if (!options.range) {
    Interval& extent = options.extent.emplace(no_extent);
    host.for_each_piece([&](View piece) { extent.merge(reference::extent(piece)); });
  }
  Partials<HistogramResult> pieces;
  std::uint64_t index = 0;
  host.for_each_piece(
      [&](View piece) { pieces.add(index++, reference::histogram(piece, options)); });
  return std::move(pieces).whole();
}

class Hist {
 public:
  explicit Hist(plugin::Host& host) : host_(host), options_(histogram_options(host)) {
    // Pieces that are counted apart must have the edges of the whole.
    const bool needs_extent = Histogram::needs_extent(host.layout(0).dtype, options_) ||
                              (host.shares_pieces() && !options_.range);
    if (!needs_extent) return;
    host.read(0);  // Loading is no part of the pass's time.
    const Clock::time_point start = Clock::now();
    options_.extent = plugin::pass(host, "range", [&](View piece, const RunOptions& run) {
      return extent(host.runtime(), piece, run);
    });
    extent_seconds_ = std::chrono::duration<double>(Clock::now() - start).count();
    // So that all the ranks refuse a NaN, and not just those that draw a shard.
    if (host.shares_pieces()) fresh({nullptr, 0, host.layout(0).dtype});
  }

  WorkloadRef fresh(View piece) { return workload_.emplace(piece, options_); }

  [[nodiscard]] HistogramResult partial() const { return workload_.value().result(); }

  [[nodiscard]] plugin::Result result(const HistogramResult& histogram) const {
    plugin::Result result{.text = bar_chart(histogram),
                          .fields = {{"counts", View(histogram.counts)},
                                     {"edges", View(histogram.edges)},
                                     {"below", histogram.below},
                                     {"above", histogram.above},
                                     {"nan", histogram.nan}},
                          .array = histogram.counts,
                          .edges = histogram.edges};
    if (extent_seconds_) {
      result.text += "a first pass found the range in " + duration_text(*extent_seconds_) +
                     "; --range saves it\n";
      result.fields.push_back({"extent_seconds", *extent_seconds_});
    }
    return result;
  }

  std::string mismatch(const HistogramResult& got) {
    if (!expected_) expected_ = plain_histogram(host_, options_);
    if (got == *expected_) return {};
    if (got.edges != expected_->edges) {
      return "in the edges, " + plugin::difference(got.edges, expected_->edges);
    }
    if (got.counts != expected_->counts) {
      return "in the counts, " + plugin::difference(got.counts, expected_->counts);
    }
    return "the counts of samples in no bin differ";
  }

 private:
  plugin::Host& host_;
  HistogramOptions options_;
  std::optional<double> extent_seconds_;
  std::optional<Histogram> workload_;
  std::optional<HistogramResult> expected_;
};

plugin::Command hist_command() {
  return plugin::piecewise<Hist>(
      {.name = "hist",
       .summary = "One histogram of all samples",
       .options =
           {{"--bins", "How many bins, or `each` for one to an integer", "N|each", "256"},
            {"--range", "The outer edges (default the least and greatest sample)", "LO HI"},
            {"--split", "Share out the samples or the bins", "", "input", {"input", "output"}}},
       .inputs = {{.dtype = DType::u8,
                   .shape = {std::uint64_t{1} << 26},
                   .streamable = splits_input,
                   .skips_nodata = true}}});
}

}  // namespace
}  // namespace yoke::cli

YOKE_PLUGIN(yoke::cli::hist_command())
