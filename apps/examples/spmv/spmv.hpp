// One step of a power iteration on a sparse matrix, which stays on the GPU with both vectors.
#pragma once

#include <array>
#include <cmath>
#include <yoke/algorithm.hpp>

namespace spmv {

/// Compressed sparse rows: row r has the entries from starts[r] up to starts[r + 1].
struct Matrix {
  yoke::Array<int> starts;
  yoke::Array<int> columns;
  yoke::Array<float> values;
};

/// Sets y to the matrix times x, times `scale`, and returns the length of y.
inline yoke::TransformReduceRun<double> step(yoke::Runtime& runtime, const Matrix& matrix,
                                             const yoke::Array<float>& x, float scale,
                                             yoke::Array<float>& y,
                                             const yoke::RunOptions& run = {}) {
  const auto entries = [starts = matrix.starts.host()](yoke::Range rows) {
    return yoke::Range{static_cast<std::uint64_t>(starts[rows.begin]),
                       static_cast<std::uint64_t>(starts[rows.end])};
  };
  auto squares = yoke::transform_reduce(
      runtime, yoke::Grid{{0, y.size()}},
      yoke::uses(yoke::read(matrix.starts).halo(1), yoke::read(matrix.columns).rows(entries),
                 yoke::read(matrix.values).rows(entries), yoke::read_all(x), yoke::overwrite(y)),
      0.0, std::plus{},
      [=] YOKE_HD(std::uint64_t row, yoke::Tile<const int> starts, yoke::Tile<const int> columns,
                  yoke::Tile<const float> values, yoke::Tile<const float> in,
                  yoke::Tile<float> out) {
        float sum = 0;
        // Eight at a time, so that a GPU thread has their loads in flight together.
        for (int at = starts[row], end = starts[row + 1]; at < end; at += 8) {
          std::array<float, 8> terms{};
          for (int k = 0; k < 8; ++k)
            terms[k] = at + k < end ? values[at + k] * in[columns[at + k]] : 0.0F;
          for (const float term : terms) sum += term;
        }
        out[row] = sum *= scale;
        return double{sum} * sum;
      },
      {}, run);
  squares.value = std::sqrt(squares.value);
  return squares;
}

}  // namespace spmv
