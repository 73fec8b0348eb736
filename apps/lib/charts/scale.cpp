#include "charts/scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

namespace yoke::charts {
namespace {

/// Multiples of `step`, from at or below `low` to at or above `high`.
std::vector<double> multiples_around(double low, double high, double step) {
  // The slack keeps rounding from adding a tick beyond a limit that is already round.
  constexpr double slack = 1e-9;
  const double first = std::floor(low / step + slack);
  const auto steps = std::max(static_cast<int>(std::ceil(high / step - slack) - first), 1);
  std::vector<double> ticks;
  for (int i = 0; i <= steps; ++i) {
    ticks.push_back(std::clamp((first + i) * step, -DBL_MAX, DBL_MAX));
  }
  return ticks;
}

std::vector<double> linear_ticks(double low, double high) {
  // More steps waste less room past the largest value, but crowd the labels.
  constexpr double most_steps = 8;
  const double least_step =
      std::max(high > low ? high / most_steps - low / most_steps : 1 / most_steps, DBL_MIN);
  const double decade = std::pow(10, std::floor(std::log10(least_step)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= least_step) return multiples_around(low, high, factor * decade);
  }
  return multiples_around(low, high, 10 * decade);
}

std::vector<double> ticks_for(const Axis& axis, std::span<const double> values) {
  std::vector<double> shown;
  std::ranges::copy_if(values, std::back_inserter(shown), [&](double v) { return axis.shows(v); });
  if (shown.empty()) shown.push_back(1);
  const auto [low, high] = std::ranges::minmax(shown);
  if (!axis.logarithmic) {
    return axis.from_zero ? linear_ticks(std::min(low, 0.0), std::max(high, 0.0))
                          : linear_ticks(low, high);
  }
  std::vector<double> ticks = multiples_around(
      std::log10(low), std::log10(high), std::floor((std::log10(high) - std::log10(low)) / 12) + 1);
  for (double& tick : ticks) tick = std::clamp(std::pow(10, tick), DBL_MIN, DBL_MAX);
  return ticks;
}

std::string tick_text(double value) { return fmt::format("{:.9g}", value); }

}  // namespace

Scale::Scale(Axis axis, std::span<const double> values, double from_pixel, double to_pixel)
    : axis_(std::move(axis)),
      ticks_(ticks_for(axis_, values)),
      from_pixel_(from_pixel),
      to_pixel_(to_pixel) {}

double Scale::operator()(double value) const {
  const auto spaced = [&](double v) { return axis_.logarithmic ? std::log10(v) : v / 2; };
  const double low = spaced(ticks_.front());
  return std::lerp(from_pixel_, to_pixel_, (spaced(value) - low) / (spaced(ticks_.back()) - low));
}

void Scale::draw_below(Svg& svg, Rectangle area) const {
  for (const double tick : ticks_) {
    const double x = (*this)(tick);
    svg.line({x, area.top}, {x, area.bottom}, {colour::grid});
    svg.text({x, area.bottom + 14}, tick_text(tick), {11, "middle", colour::muted});
  }
  svg.text({(area.left + area.right) / 2, area.bottom + 34}, axis_.label, {12, "middle"});
}

void Scale::draw_left(Svg& svg, Rectangle area) const {
  for (const double tick : ticks_) {
    const double y = (*this)(tick);
    svg.line({area.left, y}, {area.right, y}, {colour::grid});
    svg.text({area.left - 8, y}, tick_text(tick), {11, "end", colour::muted});
  }
  svg.text({area.left - room_left + Svg::margin, (area.top + area.bottom) / 2}, axis_.label,
           {.anchor = "middle", .upright = true});
}

}  // namespace yoke::charts
