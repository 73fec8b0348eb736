// Samples that reach the histogram's shortcuts, with strays that must leave them.
#pragma once

#include <cmath>
#include <vector>

#include "yoke/histogram.hpp"

namespace yoke::test {

/// Long stretches that lie inside `range`, on and beside every edge, and a few strays between them.
template <class T>
std::vector<T> mostly_inside(Interval range, std::uint64_t bins, std::vector<T> strays) {
  std::vector<T> inside;
  for (const double edge : reference::histogram(inside, {.bins = bins, .range = range}).edges) {
    for (const double near :
         {edge - 1, std::nextafter(static_cast<float>(edge), -INFINITY) + 0.0, edge, edge + 1}) {
      if (near >= range.lo && near < range.hi - 1e-3) inside.push_back(static_cast<T>(near));
    }
  }
  std::vector<T> samples;
  strays.push_back(inside.front());
  for (const T stray : strays) {
    for (std::size_t i = 0; i < 2001; ++i)
      samples.push_back(inside[samples.size() % inside.size()]);
    samples.push_back(stray);
  }
  return samples;
}

/// Calls `check(samples, options)` for the kinds of sample that have a shortcut.
template <class Check>
void for_each_shortcut(Check check) {
  const auto on = [&](Interval range, std::uint64_t bins, const auto& strays) {
    check(mostly_inside(range, bins, strays), {.bins = bins, .range = range});
  };
  on({0, 65536}, 256, std::vector<std::uint16_t>{65535});
  on({1000, 2024}, 128, std::vector<std::uint16_t>{0, 999, 2024, 2025, 2031, 65535});
  on({7, 207}, 200, std::vector<std::uint16_t>{6, 207, 208, 263});
  on({-512, 512}, 64, std::vector<std::int16_t>{-32768, -513, 512, 513, 32767});
  const std::vector<float> far{NAN, -INFINITY, INFINITY, -3e38F, 3e38F};
  on({0, 1}, 256, far);
  on({0, 1}, 256,
     std::vector<float>{-1e-45F, -0.0F, std::nextafter(1.0F, 0.0F), 1, std::nextafter(1.0F, 2.0F)});
  on({-1, 1}, 64, std::vector<float>{-0.0F, -1e-45F, 1e-45F, std::nextafter(1.0F, 0.0F)});
  on({-3, 22}, 100, std::vector<float>{std::nextafter(-3.0F, -4.0F), 22, 22.1F});
}

}  // namespace yoke::test
