// Times and rates for a person, in a unit that suits them.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>

namespace yoke::detail {

inline std::string with_decimals(double value, int decimals) {
  std::array<char, 320> digits{};  // Room for the largest double.
  return {
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals).ptr};
}

inline std::string three_figures(double value) {
  const double size = std::abs(value);
  return with_decimals(value, static_cast<int>(size < 99.95) + static_cast<int>(size < 9.995));
}

}  // namespace yoke::detail

namespace yoke::charts {

enum class Digits : std::uint8_t {
  report,  ///< As in a command's report: "850.0 us", "31.24 ms", "1.250 s".
  three,   ///< Significant figures, for a table: "850 us", "31.2 ms", "1.25 s".
};

inline std::string time_text(double seconds, Digits digits = Digits::three) {
  const double next_unit = digits == Digits::three ? 999.5e-6 : 1e-3;
  const auto text = [&](double value, int decimals) {
    return digits == Digits::three ? detail::three_figures(value)
                                   : detail::with_decimals(value, decimals);
  };
  if (std::abs(seconds) < next_unit) return text(seconds * 1e6, 1) + " us";
  if (std::abs(seconds) < next_unit * 1e3) return text(seconds * 1e3, 2) + " ms";
  return text(seconds, 3) + " s";
}

/// "64.0 GB/s".
inline std::string rate_text(double bytes_per_second) {
  if (bytes_per_second < 999.5e6) return detail::three_figures(bytes_per_second / 1e6) + " MB/s";
  return detail::three_figures(bytes_per_second / 1e9) + " GB/s";
}

}  // namespace yoke::charts
