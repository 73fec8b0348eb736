#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <optional>

#include "commands/bars.hpp"
#include "commands/heights.hpp"
#include "commands/hist_check.hpp"
#include "commands/plot.hpp"
#include "yoke/figures.hpp"
#include "yoke/histogram.hpp"
#include "yoke/observer.hpp"
#include "yoke/piecewise.hpp"

namespace yoke::cli {
namespace {

bool splits_input(const plugin::Arguments& arguments) {
  return arguments.text("--split") == "input";
}

bool has_extension(const std::filesystem::path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

std::vector<std::string> numbers_in(const plugin::Arguments& arguments, const std::string& option) {
  std::vector<std::string> items;
  if (!arguments.has(option)) return items;
  for (const plugin::Arguments& item : arguments.items(option)) {
    items.push_back(item.text(option));
    if (Scalar::parse(items.back())) continue;
    throw InvalidArgument(option + " takes numbers with commas between, not '" + items.back() +
                          "'");
  }
  return items;
}

double nearest_double(const std::string& number) {
  return static_cast<double>(Scalar::parse(number).value_or(NAN).exact());
}

long double read_rounding(const std::string& number, int direction) {
  const int usual = std::fegetround();
  std::fesetround(direction);
  const long double value = std::strtold(number.c_str(), nullptr);
  std::fesetround(usual);
  return value;
}

/// For 64-bit integer samples a whole edge keeps every digit, however it is written. Any other is
/// the nearest double, which must then lie between the same two integers.
long double edge_from(const std::string& number, DType dtype) {
  const double nearest = nearest_double(number);
  if (is_float(dtype) || size_of(dtype) < 8 || !(std::abs(nearest) <= 0x1p64)) return nearest;
  const long double low = read_rounding(number, FE_DOWNWARD);
  if (low == read_rounding(number, FE_UPWARD) && Scalar::nearest(low).exact() == low) return low;
  if (nearest != std::trunc(nearest)) return nearest;
  throw InvalidArgument("the edge " + number + " has more digits than can be kept; give a whole " +
                        "number of up to 64 bits");
}

std::vector<double> percents_from(const plugin::Arguments& arguments) {
  std::vector<double> percents;
  std::ranges::transform(numbers_in(arguments, "--percentiles"), std::back_inserter(percents),
                         nearest_double);
  return percents;
}

HistogramOptions histogram_options(plugin::Host& host) {
  const plugin::Arguments& arguments = host.arguments();
  HistogramOptions options{.bins = arguments.text("--bins") == "each"
                                       ? each_integer
                                       : arguments.whole("--bins", {1, max_bins}),
                           .split = splits_input(arguments) ? Split::input : Split::output,
                           .task_size = host.task_size(),
                           .half_edges = host.layout(0).half,
                           .log = arguments.has("--log")};
  const DType dtype = host.layout(0).dtype;
  for (const std::string& edge : numbers_in(arguments, "--edges")) {
    options.exact_edges.push_back(edge_from(edge, dtype));
  }
  if (arguments.has("--range")) {
    const auto end = [&](std::size_t which) {
      static_cast<void>(arguments.real("--range", which));  // It refuses what is no finite number.
      return edge_from(arguments.text("--range", which), dtype);
    };
    options.range = {end(0), end(1)};
  }
  if (arguments.has("--edges") && arguments.has("--bins"))
    throw InvalidArgument("give --edges or --bins, but not both");
  if (arguments.has("--plot") && !has_extension(arguments.text("--plot"), ".svg")) {
    throw InvalidArgument("--plot writes SVG, so its file must end in .svg");
  }
  // A histogram of no samples refuses bad options before the real ones are read.
  const View nothing{nullptr, 0, dtype};
  options.selection = host.selection(nothing);
  HistogramOptions trial = options;
  if (!trial.range) trial.extent = {1, 2};
  static_cast<void>(Histogram(nothing, trial));
  return options;
}

class Hist {
 public:
  explicit Hist(plugin::Host& host)
      : host_(host),
        options_(histogram_options(host)),
        per_(host.arguments().has("--per") ? host.arguments().text("--per") : ""),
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

  [[nodiscard]] plugin::Result result(const HistogramResult& histogram) const {
    const View counts = histogram.sums.empty() ? View(histogram.counts) : View(histogram.sums);
    const std::uint64_t lists = per_.empty() ? 0 : options_.selection.groups.count;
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
  std::vector<double> percents_;
  std::vector<Scalar> percentiles_;
  /// The same for --json, in one or the other. An empty group has NaN, even among integers.
  std::vector<double> float_percentiles_;
  std::vector<long double> whole_percentiles_;
  std::optional<double> extent_seconds_;
  std::optional<Histogram> workload_;
  std::optional<HistCheck> check_;
};

plugin::Command hist_command() {
  return plugin::piecewise<Hist>(
      {.name = "hist",
       .summary = "A histogram of all samples, or of each channel or page",
       .options =
           {{"--bins", "How many bins, or `each` for one to an integer", "N|each", "256"},
            {"--range", "The outer edges (default the least and greatest sample)", "LO HI"},
            {"--edges", "Uneven bins, in place of --bins and --range", "E0,E1,..."},
            {"--log", "Space the edges evenly in the logarithm"},
            {"--percentiles", "Also find these, exactly; from 0 to 100", "P[,P...]"},
            {.name = "--plot",
             .help = "Draw a chart",
             .values = "FILE.svg",
             .file = plugin::FileUse::written},
            {"--split", "Share out the samples or the bins", "", "input", {"input", "output"}}},
       .inputs = {{.dtype = DType::u8,
                   .shape = {std::uint64_t{1} << 26},
                   .streamable = splits_input,
                   .skips_nodata = true,
                   .selective = true}}});
}

}  // namespace
}  // namespace yoke::cli

YOKE_PLUGIN(yoke::cli::hist_command())
