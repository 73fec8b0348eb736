#include "commands/hist_options.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <iterator>

namespace yoke::cli {
namespace {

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

}  // namespace

bool splits_input(const plugin::Arguments& arguments) {
  return arguments.text("--split") == "input";
}

std::vector<double> percents_from(const plugin::Arguments& arguments) {
  std::vector<double> percents;
  std::ranges::transform(numbers_in(arguments, "--percentiles"), std::back_inserter(percents),
                         nearest_double);
  return percents;
}

HistogramOptions histogram_options(plugin::Host& host, const plugin::Arguments& arguments,
                                   const Layout& samples) {
  HistogramOptions options{.bins = arguments.text("--bins") == "each"
                                       ? each_integer
                                       : arguments.whole("--bins", {1, max_bins}),
                           .split = splits_input(arguments) ? Split::input : Split::output,
                           .task_size = host.task_size(),
                           .half_edges = samples.half,
                           .log = arguments.has("--log")};
  const DType dtype = samples.dtype;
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

plugin::Arguments arguments_of_axis(plugin::Arguments arguments, std::size_t axis,
                                    std::size_t axes) {
  const std::vector<plugin::Arguments> lists = arguments.each("--bins");
  if (lists.size() == 1) {
    const std::vector<plugin::Arguments> items = arguments.items("--bins");
    arguments.set("--bins", {items.front().text("--bins")});
    for (const plugin::Arguments& item : std::span(items).subspan(1))
      arguments.add("--bins", {item.text("--bins")});
  }
  for (const char* option : {"--bins", "--range", "--edges"}) {
    const std::vector<plugin::Arguments> given = arguments.each(option);
    if (given.size() == axes) {
      arguments = given[axis];
    } else if (given.size() > 1) {
      throw InvalidArgument(fmt::format("there are {} axes, so give one {} for all, or {}, not {}",
                                        axes, option, axes, given.size()));
    }
  }
  return arguments;
}

}  // namespace yoke::cli
