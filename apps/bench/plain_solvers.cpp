#include "bench/plain_solvers.hpp"

#include <cmath>
#include <utility>

#ifndef _OPENMP
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#endif

namespace yoke::bench {

#ifdef _OPENMP
const bool plain_solvers_are_parallel = true;
#else
const bool plain_solvers_are_parallel = false;
#endif

float plain_stencil(std::vector<float*>& fields, const Extents& shape) {
  const std::uint64_t rows = shape[0], cols = shape[1];
  const float* const in = fields[0];
  float* const out = fields[1];
#pragma omp parallel for
  for (std::uint64_t y = 1; y < rows - 1; ++y) {
#pragma omp simd
    for (std::uint64_t at = y * cols + 1; at < (y + 1) * cols - 1; ++at)
      out[at] = 0.25F * ((in[at - 1] + in[at + 1]) + (in[at - cols] + in[at + cols]));
  }
  std::swap(fields[0], fields[1]);
  return 0;
}

float plain_fdtd(std::vector<float*>& fields, const Extents& shape) {
  const std::uint64_t rows = shape[0], cols = shape[1];
  float* const ex = fields[0];
  float* const ey = fields[1];
  float* const hz = fields[2];
#pragma omp parallel for
  for (std::uint64_t y = 1; y < rows; ++y) {
#pragma omp simd
    for (std::uint64_t at = y * cols + 1; at < (y + 1) * cols; ++at) {
      ex[at] -= 0.5F * (hz[at] - hz[at - 1]);
      ey[at] -= 0.5F * (hz[at] - hz[at - cols]);
    }
  }
#pragma omp parallel for
  for (std::uint64_t y = 0; y < rows - 1; ++y) {
#pragma omp simd
    for (std::uint64_t at = y * cols; at < (y + 1) * cols - 1; ++at)
      hz[at] -= 0.7F * ((ex[at + 1] - ex[at]) + (ey[at + cols] - ey[at]));
  }
  hz[rows / 2 * cols + cols / 2] += fdtd_source;
  return 0;
}

float plain_water(std::vector<float*>& fields, const Extents& shape) {
  const std::uint64_t rows = shape[0], cols = shape[1], last = cols - 1;
#pragma omp parallel for
  for (std::uint64_t y = 0; y < rows; ++y) {
    const float* const h = fields[0] + y * cols;
    const float* const above = fields[0] + (y + rows - 1) % rows * cols;
    float* const u = fields[1] + y * cols;
    float* const v = fields[2] + y * cols;
    u[0] -= 0.4F * (h[0] - h[last]);
    v[0] -= 0.4F * (h[0] - above[0]);
#pragma omp simd
    for (std::uint64_t x = 1; x < cols; ++x) {
      u[x] -= 0.4F * (h[x] - h[x - 1]);
      v[x] -= 0.4F * (h[x] - above[x]);
    }
  }
#pragma omp parallel for
  for (std::uint64_t y = 0; y < rows; ++y) {
    float* const h = fields[0] + y * cols;
    const float* const u = fields[1] + y * cols;
    const float* const v = fields[2] + y * cols;
    const float* const below = fields[2] + (y + 1) % rows * cols;
#pragma omp simd
    for (std::uint64_t x = 0; x < last; ++x) h[x] -= 0.6F * ((u[x + 1] - u[x]) + (below[x] - v[x]));
    h[last] -= 0.6F * ((u[0] - u[last]) + (below[last] - v[last]));
  }
  return 0;
}

float plain_heat(std::vector<float*>& fields, const Extents& shape) {
  const std::uint64_t planes = shape[0], lines = shape[1], line = shape[2], plane = lines * line;
  const float* const in = fields[0];
  float* const out = fields[1];
  float largest = 0;
#pragma omp parallel for reduction(max : largest)
  for (std::uint64_t z = 1; z < planes - 1; ++z) {
    for (std::uint64_t y = 1; y < lines - 1; ++y) {
      const std::uint64_t first = z * plane + y * line;
#pragma omp simd reduction(max : largest)
      for (std::uint64_t at = first + 1; at < first + line - 1; ++at) {
        const float around = (in[at - plane] + in[at + plane]) + (in[at - line] + in[at + line]) +
                             (in[at - 1] + in[at + 1]);
        const float change = 0.125F * (around - 6 * in[at]);
        out[at] = in[at] + change;
        largest = largest > std::abs(change) ? largest : std::abs(change);
      }
    }
  }
  std::swap(fields[0], fields[1]);
  return largest;
}

float plain_cycle(std::vector<float*>& fields, const Extents& shape) {
  const std::uint64_t cols = shape[1], end = (shape[0] - 1) * cols;
  for (std::size_t from = 0; from + 1 < fields.size(); ++from) {
    const float* const in = fields[from];
    float* const out = fields[from + 1];
#pragma omp parallel for simd
    for (std::uint64_t at = cols; at < end; ++at)
      out[at] = 0.5F * out[at] + 0.25F * (in[at - cols] + in[at + cols]);
  }
  return 0;
}

}  // namespace yoke::bench
