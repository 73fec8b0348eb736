// Finds four made-up clusters, which lie around 0, 10, 20 and 30 on every axis.
#include <iostream>

#include "kmeans.hpp"

int main() {
  yoke::Runtime runtime;
  yoke::Array<kmeans::Point> points(runtime, 1 << 20);
  std::uint64_t index = 0;
  for (kmeans::Point& point : points.edit()) {
    point.fill(static_cast<float>(10 * (index % 4)) + (index / 4 % 2 == 0 ? 1.0F : -1.0F));
    ++index;
  }
  std::vector<kmeans::Point> centres(points.host().begin(), points.host().begin() + 4);
  for (int step = 0; step < 10; ++step) kmeans::step(runtime, points, centres);
  for (const kmeans::Point& centre : centres) std::cout << centre[0] << ' ';
  std::cout << '\n';
}
