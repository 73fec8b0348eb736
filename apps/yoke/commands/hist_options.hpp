// Reads the options of `hist`, and throws InvalidArgument for a bad one.
#pragma once

#include <vector>

#include "yoke/histogram.hpp"
#include "yoke/plugin.hpp"

namespace yoke::cli {

bool splits_input(const plugin::Arguments& arguments);
std::vector<double> percents_from(const plugin::Arguments& arguments);
/// Those of one axis. Their selection goes with no samples.
HistogramOptions histogram_options(plugin::Host& host, const plugin::Arguments& arguments,
                                   const Layout& samples);
/// The arguments for one of several axes, with its own --bins, --range and --edges.
plugin::Arguments arguments_of_axis(plugin::Arguments arguments, std::size_t axis,
                                    std::size_t axes);

}  // namespace yoke::cli
