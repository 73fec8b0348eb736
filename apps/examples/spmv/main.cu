// Finds the largest eigenvalue of a made-up matrix. Each row has a 1, a 2 and a 3, so it is 6.
#include <iostream>

#include "spmv.hpp"

int main() {
  constexpr int size = 1 << 20;
  yoke::Runtime runtime;
  spmv::Matrix matrix{{runtime, size + 1}, {runtime, 3 * size}, {runtime, 3 * size}};
  yoke::Array<float> x(runtime, size), y(runtime, size);
  const std::span starts = matrix.starts.edit(), columns = matrix.columns.edit();
  const std::span values = matrix.values.edit(), guess = x.edit();
  for (int at = 0; at < 3 * size; ++at) {
    columns[at] = static_cast<int>(std::uint64_t{2654435761} * at >> 7) & (size - 1);
    values[at] = static_cast<float>(1 + at % 3);
    starts[at / 3 + 1] = at + 1;
    guess[at / 3] = static_cast<float>(at % 7);
  }

  double length = 1;
  for (int step = 0; step < 30; ++step) {
    length = spmv::step(runtime, matrix, x, static_cast<float>(1 / length), y).value;
    std::swap(x, y);
  }
  std::cout.precision(4);
  std::cout << "the largest eigenvalue is " << length << '\n';
}
