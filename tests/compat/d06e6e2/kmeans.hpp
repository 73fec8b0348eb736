// One step of Lloyd's k-means. The points stay on the GPU; only the centres and their sums cross.
#pragma once

#include <array>
#include <vector>
#include <yoke/algorithm.hpp>

namespace kmeans {

inline constexpr unsigned dimensions = 16;

struct alignas(16) Point : std::array<float, dimensions> {};

YOKE_HD inline float squared_distance(const Point& one, const Point& other) {
  float sum = 0;
  for (unsigned d = 0; d < dimensions; ++d) sum += (one[d] - other[d]) * (one[d] - other[d]);
  return sum;
}

/// Moves each centre to the mean of the points that are nearest to it.
inline yoke::Report step(yoke::Runtime& runtime, const yoke::Array<Point>& points,
                         std::vector<Point>& centres, const yoke::RunOptions& run = {}) {
  const auto clusters = static_cast<unsigned>(centres.size());
  std::vector<double> sums(centres.size() * dimensions);
  std::vector<unsigned> members(clusters);
  yoke::Report report = yoke::for_each(
      runtime, yoke::Grid{{0, points.size()}},
      yoke::uses(yoke::read(points), yoke::read_all(centres), yoke::sum_into(sums),
                 yoke::sum_into(members)),
      [=] YOKE_HD(std::uint64_t i, yoke::Tile<const Point> all, yoke::Tile<const Point> centre,
                  yoke::Sum<double> sum, yoke::Sum<unsigned> count) {
        const Point point = all[i];
        unsigned nearest = 0;
        float least = squared_distance(point, centre[0]);
        for (unsigned k = 1; k < clusters; ++k) {
          const float distance = squared_distance(point, centre[k]);
          nearest = distance < least ? k : nearest;
          least = distance < least ? distance : least;
        }
        for (std::uint64_t d = 0; d < dimensions; ++d) sum.add(d * clusters + nearest, point[d]);
        count.add(nearest, 1);
      },
      {}, run);
  for (std::size_t k = 0; k < clusters; ++k) {
    for (std::size_t d = 0; d < dimensions && members[k] != 0; ++d) {
      centres[k][d] = static_cast<float>(sums[d * clusters + k] / members[k]);
    }
  }
  return report;
}

}  // namespace kmeans
