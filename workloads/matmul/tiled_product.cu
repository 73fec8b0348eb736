#include <algorithm>

#include "matmul/tiled_product.hpp"
#include "strided/divisor.hpp"
#include "yoke/check_cuda.hpp"

namespace yoke::detail {
namespace {

// A block is a square of threads, and each sums a square of C in registers. Larger squares read
// shared memory less for each multiply, but need more registers and waste more on a ragged edge.
constexpr unsigned threads_across = 16;
constexpr unsigned sums_across = 4;
constexpr unsigned product_threads = threads_across * threads_across;
constexpr unsigned tile_across = threads_across * sums_across;
// The terms in shared memory at once. More take fewer barriers, but waste more on a small `k`.
constexpr unsigned tile_terms = 32;

/// Unsigned, because its sums wrap to the bits of the signed ones.
struct WordMatrix {
  const unsigned* data;
  std::uint64_t rows;
  std::uint64_t cols;
  MatrixSteps steps;
};

/// Copies the part of `matrix` whose corner is given, with zeros where it passes an edge.
template <unsigned rows, unsigned cols>
__device__ void load_padded(unsigned (&tile)[rows][cols], const WordMatrix& matrix,
                            std::uint64_t first_row, std::uint64_t first_col) {
#pragma unroll
  for (unsigned step = 0; step < rows * cols / product_threads; ++step) {
    const unsigned index = step * product_threads + threadIdx.x;
    const std::uint64_t row = first_row + index / cols;
    const std::uint64_t col = first_col + index % cols;
    const bool inside = row < matrix.rows && col < matrix.cols;
    tile[index / cols][index % cols] =
        inside ? matrix.data[row * matrix.steps.row + col * matrix.steps.column] : 0;
  }
}

__device__ void multiply_tile(const WordMatrix& a, const WordMatrix& b, unsigned* c,
                              std::uint64_t first_row, std::uint64_t first_col) {
  __shared__ alignas(16) unsigned a_tile[tile_across][tile_terms];
  __shared__ alignas(16) unsigned b_tile[tile_terms][tile_across];
  const unsigned own_row = threadIdx.x / threads_across * sums_across;
  const unsigned own_col = threadIdx.x % threads_across * sums_across;

  unsigned sums[sums_across][sums_across] = {};
  for (std::uint64_t first_term = 0; first_term < a.cols; first_term += tile_terms) {
    load_padded(a_tile, a, first_row, first_term);
    load_padded(b_tile, b, first_term, first_col);
    __syncthreads();
#pragma unroll
    for (unsigned term = 0; term < tile_terms; ++term) {
      for (unsigned i = 0; i < sums_across; ++i) {
        for (unsigned j = 0; j < sums_across; ++j) {
          sums[i][j] += a_tile[own_row + i][term] * b_tile[term][own_col + j];
        }
      }
    }
    __syncthreads();  // The next load overwrites the tiles.
  }

  for (unsigned i = 0; i < sums_across; ++i) {
    for (unsigned j = 0; j < sums_across; ++j) {
      const std::uint64_t row = first_row + own_row + i;
      const std::uint64_t col = first_col + own_col + j;
      if (row < a.rows && col < b.cols) c[row * b.cols + col] = sums[i][j];
    }
  }
}

__global__ void __launch_bounds__(product_threads)
    tiled_product_kernel(WordMatrix a, WordMatrix b, unsigned* c) {
  const std::uint64_t tiles_wide = task_count(b.cols, tile_across);
  const std::uint64_t tiles = task_count(a.rows, tile_across) * tiles_wide;
  for (std::uint64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    multiply_tile(a, b, c, tile / tiles_wide * tile_across, tile % tiles_wide * tile_across);
  }
}

/// A thread finds an element of C, for a B so narrow that a tile would be mostly empty.
__global__ void __launch_bounds__(product_threads)
    narrow_product_kernel(WordMatrix a, WordMatrix b, unsigned* c) {
  const std::uint64_t threads = std::uint64_t{gridDim.x} * product_threads;
  for (std::uint64_t at = std::uint64_t{blockIdx.x} * product_threads + threadIdx.x;
       at < a.rows * b.cols; at += threads) {
    std::uint64_t row = at;
    const unsigned* right = b.data + take_place(row, b.cols) * b.steps.column;
    const unsigned* left = a.data + row * a.steps.row;
    unsigned sum = 0;
    for (std::uint64_t term = 0; term < a.cols; ++term)
      sum += left[term * a.steps.column] * right[term * b.steps.row];
    c[at] = sum;
  }
}

}  // namespace

void enqueue_tiled_product(const Operands& operands, unsigned max_grid, Stream stream) {
  const WordMatrix a{static_cast<const unsigned*>(operands.a), operands.m, operands.k,
                     operands.a_steps};
  const WordMatrix b{static_cast<const unsigned*>(operands.b), operands.k, operands.n,
                     operands.b_steps};
  const bool is_narrow = b.cols <= tile_across / 4 && a.cols <= std::uint64_t{4} * tile_terms;
  const std::uint64_t blocks =
      is_narrow ? task_count(a.rows * b.cols, product_threads)
                : task_count(a.rows, tile_across) * task_count(b.cols, tile_across);
  const auto grid =
      static_cast<unsigned>(std::min<std::uint64_t>(blocks, max_grid != 0 ? max_grid : max_blocks));
  const auto kernel = is_narrow ? narrow_product_kernel : tiled_product_kernel;
  kernel<<<grid, product_threads, 0, stream>>>(a, b, static_cast<unsigned*>(operands.c));
  check_cuda(cudaGetLastError(), "the launch of the i32 matmul kernel");
}

}  // namespace yoke::detail
