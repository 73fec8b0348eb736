#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "commands/bars.hpp"
#include "commands/earlier_counts.hpp"
#include "commands/heights.hpp"
#include "commands/hist_check.hpp"
#include "commands/hist_options.hpp"
#include "commands/joint_hist.hpp"
#include "commands/plot.hpp"
#include "yoke/figures.hpp"
#include "yoke/histogram.hpp"
#include "yoke/observer.hpp"
#include "yoke/piecewise.hpp"

namespace yoke::cli {
namespace {

bool has_more_weights(const plugin::Arguments& arguments) {
  return arguments.each("--weights").size() > 1;
}

/// What each of several histograms is of; empty if there is to be one.
std::string group_name(const plugin::Arguments& arguments) {
  if (!has_more_weights(arguments)) return arguments.has("--per") ? arguments.text("--per") : "";
  if (!arguments.has("--per") && !arguments.has("--percentiles")) return "weight";
  throw InvalidArgument("--per and --percentiles take only one --weights");
}

std::optional<EarlierCounts> earlier_counts(const plugin::Arguments& arguments, DType dtype,
                                            const HistogramOptions& options) {
  if (!arguments.has("--add-to")) return std::nullopt;
  if (arguments.has("--percentiles")) {
    throw InvalidArgument(
        "--percentiles needs all the samples, and --add-to has only their counts");
  }
  EarlierCounts earlier(arguments.text("--add-to"));
  // Where the edges are known already, other ones are refused before the samples are read.
  if (options.range || options.has_edges())
    static_cast<void>(earlier.plus(reference::histogram({nullptr, 0, dtype}, options)));
  return earlier;
}

class Hist {
 public:
  explicit Hist(plugin::Host& host)
      : host_(host),
        options_(histogram_options(host, host.arguments(), host.layout(0))),
        per_(group_name(host.arguments())),
        earlier_(earlier_counts(host.arguments(), dtype(), options_)),
        percents_(percents_from(host.arguments())),
        percentiles_(detail::search_percentiles(dtype(), percents_, options_.selection,
                                                count_digits("percentiles", false))) {
    for (const Scalar& value : percentiles_) {
      if (is_float(dtype()))
        float_percentiles_.push_back(static_cast<double>(value.exact()));
      else
        whole_percentiles_.push_back(value.exact());
    }
    // Pieces that are counted apart must have the edges of the whole.
    const bool needs_extent = Histogram::needs_extent(dtype(), options_) ||
                              (host.shares_pieces() && !options_.range && !options_.has_edges());
    if (!needs_extent) return;
    host.read(0);  // Loading is no part of the pass's time.
    const Clock::time_point start = Clock::now();
    options_.extent = options_.selection.mask
                          ? detail::masked_extent(dtype(), count_digits("range", true))
                          : plugin::pass(host, "range", [&](View piece, const RunOptions& run) {
                              return extent(host.runtime(), piece, run);
                            });
    extent_seconds_ = std::chrono::duration<double>(Clock::now() - start).count();
    // So that all the ranks refuse a NaN, and not just those that draw a shard.
    if (host.shares_pieces()) fresh({nullptr, 0, dtype()});
  }

  WorkloadRef fresh(View piece) {
    options_.selection = host_.selection(piece);
    return workload_.emplace(piece, options_);
  }

  [[nodiscard]] HistogramResult partial() const { return workload_.value().result(); }

  [[nodiscard]] plugin::Result result(const HistogramResult& counted) {
    const HistogramResult& histogram = earlier_ ? total_ = earlier_->plus(counted) : counted;
    const View counts = histogram.sums.empty() ? View(histogram.counts) : View(histogram.sums);
    const std::uint64_t lists = per_.empty() ? 0 : groups_in(histogram);
    plugin::Result result{.text = bar_chart(histogram, per_) + percentile_lines(),
                          .fields = {{"counts", counts, lists},
                                     {"edges", View(histogram.edges)},
                                     {"below", histogram.below},
                                     {"above", histogram.above},
                                     {"nan", histogram.nan}},
                          .array = counts,
                          .edges = histogram.edges,
                          .exact_edges = histogram.exact_edges};
    if (lists != 0) result.shape = {lists, counts.size / lists};
    if (!histogram.exact_edges.empty()) result.fields[1].value = histogram.exact_edges;
    if (!float_percentiles_.empty()) {
      result.fields.push_back({"percentiles", View(float_percentiles_), lists});
    } else if (!whole_percentiles_.empty()) {
      result.fields.push_back({"percentiles", whole_percentiles_, lists});
    }
    if (host_.arguments().has("--plot")) {
      const std::string about = Layout{dtype(), host_.layout(0).shape}.text();
      result.charts["--plot"] = plot(histogram, per_, options_.log, about);
    }
    if (extent_seconds_) {
      result.text += "a first pass found the range in " +
                     charts::time_text(*extent_seconds_, charts::Digits::report) +
                     "; --range saves it\n";
      result.fields.push_back({"extent_seconds", *extent_seconds_});
    }
    return result;
  }

  std::string mismatch(const HistogramResult& got) {
    if (!check_) {
      std::string wrong =
          percents_.empty() ? "" : percentile_mismatch(host_, percents_, percentiles_);
      if (!wrong.empty()) return wrong;
      check_.emplace(host_, options_);
    }
    return check_->mismatch(got);
  }

 private:
  [[nodiscard]] DType dtype() const { return host_.layout(0).dtype; }

  [[nodiscard]] detail::CountDigits count_digits(const char* label, bool by_mask_alone) const {
    return [&host = host_, label, by_mask_alone](const detail::DigitPass& digits) {
      return plugin::pass(host, label, [&](View piece, const RunOptions& run) {
        Selection selection = host.selection(piece);
        if (by_mask_alone) selection = {.mask = selection.mask, .read_mask = selection.read_mask};
        return detail::count_digits(host.runtime(), piece, selection, digits, run);
      });
    };
  }

  [[nodiscard]] std::string percentile_lines() const {
    constexpr std::size_t most_lines = 8;
    const std::size_t each = percents_.size();
    std::string lines;
    for (std::size_t at = 0; at < std::min(percentiles_.size(), most_lines * each); ++at) {
      if (at % each == 0)
        lines += group_label(per_, at / each, percentiles_.size() / each, "percentiles");
      lines += fmt::format("  {}%: {}", percents_[at % each], percentiles_[at].text());
      if ((at + 1) % each == 0) lines += '\n';
    }
    if (percentiles_.size() > most_lines * each)
      lines += "--json gives the percentiles of the rest\n";
    return lines;
  }

  plugin::Host& host_;
  HistogramOptions options_;
  std::string per_;
  std::optional<EarlierCounts> earlier_;
  HistogramResult total_;  ///< The result with those added.
  std::vector<double> percents_;
  std::vector<Scalar> percentiles_;
  /// The same for --json, in one or the other. An empty group has NaN, even among integers.
  std::vector<double> float_percentiles_;
  std::vector<long double> whole_percentiles_;
  std::optional<double> extent_seconds_;
  std::optional<Histogram> workload_;
  std::optional<HistCheck> check_;
};

bool can_stream(const plugin::Arguments& arguments) {
  return splits_input(arguments) && !arguments.has("--with") && !has_more_weights(arguments);
}

plugin::Command hist_command() {
  plugin::Command command = plugin::piecewise<Hist>(
      {.name = "hist",
       .summary = "A histogram of all samples, or of each channel or page",
       .options =
           {{"--bins", "How many bins, or `each` for one to an integer", "N|each", "256"},
            {"--range", "The outer edges (default the least and greatest sample)", "LO HI"},
            {"--edges", "Uneven bins, in place of --bins and --range", "E0,E1,..."},
            {"--log", "Space the edges evenly in the logarithm"},
            {.name = "--with",
             .help = "A further axis, for a joint histogram; it may be repeated",
             .values = "FILE|COLUMN",
             .file = plugin::FileUse::read},
            {.name = "--add-to",
             .help = "Add the counts that an earlier -o wrote, on the same edges",
             .values = "FILE.csv",
             .file = plugin::FileUse::updated},
            {"--percentiles", "Also find these, exactly; from 0 to 100", "P[,P...]"},
            {.name = "--plot",
             .help = "Draw a chart",
             .values = "FILE.svg",
             .file = plugin::FileUse::written},
            {"--split", "Share out the samples or the bins", "", "input", {"input", "output"}}},
       .inputs = {{.dtype = DType::u8,
                   .shape = {std::uint64_t{1} << 26},
                   .streamable = can_stream,
                   .skips_nodata = true,
                   .selective = true,
                   .paired_by = "--with",
                   .more_weights = true}}});
  command.prepare = [of_one_axis = command.prepare](plugin::Host& host) {
    return host.arguments().has("--with") ? joint_hist(host) : of_one_axis(host);
  };
  return command;
}

}  // namespace
}  // namespace yoke::cli

YOKE_PLUGIN(yoke::cli::hist_command())
