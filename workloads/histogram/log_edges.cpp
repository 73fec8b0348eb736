// Edges that are even in the logarithm. An exponential misses by an ulp or so, which would put a
// sample of 32 below the edge 32. So the edges that are rational are found in whole numbers.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>

#include "histogram/edges.hpp"
#include "yoke/detail/number.hpp"

namespace yoke::detail {
namespace {

/// top / bottom * 2^twos * 5^fives, in lowest terms. Neither 2 nor 5 divides `top` or `bottom`.
struct Fraction {
  std::uint64_t top = 1;
  std::uint64_t bottom = 1;
  int twos = 0;
  int fives = 0;

  [[nodiscard]] Fraction inverse() const { return {bottom, top, -twos, -fives}; }
};

/// `number` is above 0.
Fraction whole_times(std::uint64_t number, int twos, int fives) {
  for (; number % 2 == 0; number /= 2) ++twos;
  for (; number % 5 == 0; number /= 5) ++fives;
  return {number, 1, twos, fives};
}

/// Empty if it does not fit.
std::optional<Fraction> product(const Fraction& a, const Fraction& b) {
  const std::uint64_t down = std::gcd(a.top, b.bottom);
  const std::uint64_t up = std::gcd(b.top, a.bottom);
  Fraction both{.twos = a.twos + b.twos, .fives = a.fives + b.fives};
  const bool overflows = __builtin_mul_overflow(a.top / down, b.top / up, &both.top) ||
                         __builtin_mul_overflow(a.bottom / up, b.bottom / down, &both.bottom);
  return overflows ? std::nullopt : std::optional(both);
}

/// 0 if the root is not whole.
std::uint64_t whole_root(std::uint64_t number, int degree) {
  const long double root = std::round(std::pow(static_cast<long double>(number), 1.0L / degree));
  long double power = 1;
  for (int factors = 0; factors < degree; ++factors) power *= root;
  return power == number ? static_cast<std::uint64_t>(root) : 0;
}

std::optional<Fraction> root_of(const Fraction& of, int degree) {
  if (of.twos % degree != 0 || of.fives % degree != 0) return std::nullopt;
  const Fraction root{whole_root(of.top, degree), whole_root(of.bottom, degree), of.twos / degree,
                      of.fives / degree};
  return root.top != 0 && root.bottom != 0 ? std::optional(root) : std::nullopt;
}

/// Exact for a whole number of up to 64 bits, and else the nearest double. 0 if it is too extreme.
long double evaluate(const Fraction& number) {
  if (number.bottom == 1 && number.twos >= 0 && number.fives >= 0) {
    long double whole = std::ldexp(static_cast<long double>(number.top), number.twos);
    for (int factors = 0; factors < number.fives; ++factors) whole *= 5;
    if (whole <= 0x1p64L) return whole;
  }
  const std::string text = std::to_string(number.top) + 'e' + std::to_string(number.fives);
  const double decimal = read_number<double>(text).value_or(0);
  if (!std::isnormal(decimal)) return 0;
  return std::ldexp(decimal / static_cast<double>(number.bottom), number.twos - number.fives);
}

Fraction decimal_near(double value, int places) {
  std::array<char, 32> buffer{};
  std::to_chars(buffer.data(), &buffer.back(), value, std::chars_format::scientific, places);
  std::string text = buffer.data();
  std::erase(text, '.');
  const std::size_t mark = text.find('e');
  const int exponent = read_number<int>(text.substr(mark + 1)).value_or(0) - places;
  return whole_times(read_number<std::uint64_t>(text.substr(0, mark)).value_or(0), exponent,
                     exponent);
}

/// What an end of the range may stand for: its own binary value, the shortest decimal that rounds
/// to it (0.001), and the simplest ratio that does (1/27).
std::vector<Fraction> meanings_of(long double end, Rounding round) {
  const int exponent = std::ilogb(end) - 63;
  std::vector meanings{
      whole_times(static_cast<std::uint64_t>(std::ldexp(end, -exponent)), exponent, 0)};
  const auto add_if_it_fits = [&](const Fraction& meaning) {
    const auto value = static_cast<double>(evaluate(meaning));
    if (value != end && round(value) != end) return false;
    meanings.push_back(meaning);
    return true;
  };
  for (int places = 0; places < 17; ++places) {
    if (add_if_it_fits(decimal_near(static_cast<double>(end), places))) break;
  }
  // The convergents of its continued fraction. Each is made from the two before it.
  std::array<long double, 2> tops{0, 1}, bottoms{1, 0};
  // NOLINTNEXTLINE(bugprone-float-loop-counter): it is the remainder, and counts nothing.
  for (long double rest = end; rest < 0x1p53L; rest = 1 / (rest - std::floor(rest))) {
    tops = {tops[1], std::floor(rest) * tops[1] + tops[0]};
    bottoms = {bottoms[1], std::floor(rest) * bottoms[1] + bottoms[0]};
    if (std::max(tops[1], bottoms[1]) >= 0x1p53L) break;
    if (tops[1] == 0) continue;
    const auto ratio = product(whole_times(static_cast<std::uint64_t>(tops[1]), 0, 0),
                               whole_times(static_cast<std::uint64_t>(bottoms[1]), 0, 0).inverse());
    if (ratio && add_if_it_fits(*ratio)) break;
  }
  return meanings;
}

/// A geometric series that goes from one end of a range to the other in `steps`.
struct Progression {
  Fraction first;
  Fraction factor;
  int steps = 0;
};

/// The longest series whose terms all fall on edges.
Progression rational_series(Interval range, std::uint64_t bins, Rounding round) {
  // With a factor of at least 2, or of 64-bit parts, no series of doubles is longer.
  constexpr std::uint64_t most_steps = 2100;
  Progression best;
  for (const Fraction& lo : meanings_of(range.lo, round)) {
    for (const Fraction& hi : meanings_of(range.hi, round)) {
      const std::optional<Fraction> ratio = product(hi, lo.inverse());
      if (!ratio) continue;
      for (auto steps = static_cast<int>(std::min(bins, most_steps)); steps > best.steps; --steps) {
        if (bins % steps != 0) continue;
        if (const auto factor = root_of(*ratio, steps)) best = {lo, *factor, steps};
      }
    }
  }
  return best;
}

}  // namespace

std::vector<long double> spaced_by_ratio(Interval range, std::uint64_t bins, Rounding round) {
  std::vector<long double> edges(bins + 1);
  const long double octaves = std::log2(range.hi / range.lo) / static_cast<long double>(bins);
  for (std::uint64_t edge = 0; edge < bins; ++edge) {
    edges[edge] = range.lo * std::exp2(octaves * static_cast<long double>(edge));
  }
  const auto set = [&](std::uint64_t edge, long double value) {
    const auto nearest = static_cast<double>(value);
    const double rounded = round(nearest);
    edges[edge] = rounded != nearest && std::isnormal(rounded) ? rounded : value;
  };
  const Progression series = rational_series(range, bins, round);
  std::optional<Fraction> term = series.first;
  for (int step = 1; step < series.steps && (term = product(*term, series.factor)); ++step) {
    if (const long double value = evaluate(*term); value != 0)
      set(bins / series.steps * step, value);
  }
  set(0, range.lo);
  set(bins, range.hi);
  return edges;
}

}  // namespace yoke::detail
