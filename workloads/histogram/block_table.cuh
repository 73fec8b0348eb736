// A thread block's storage for a histogram.
#pragma once

#include <cstdint>

#include "yoke/block.cuh"

namespace yoke::detail {

/// An entry of a table in GPU memory: a count, or with weights the bits of a double.
using GpuEntry = unsigned long long;

/// A block keeps `size` entries of the table, from `first`, at the start of its shared memory. It
/// adds to the others in GPU memory. Shared counts are 32 bits wide, which is the quickest atomic.
struct BlockTable {
  GpuEntry* table;
  std::uint32_t first;
  std::uint32_t size;
  bool weighted;
  std::uint32_t samples_since_flush = 0;

  __device__ static unsigned* counts() { return Block::shared<unsigned>(); }
  __device__ static double* sums() { return Block::shared<double>(); }
  [[nodiscard]] YOKE_HD unsigned shared_bytes() const { return size * (weighted ? 8 : 4); }

  __device__ void clear() const {
    for (unsigned word = threadIdx.x; word < shared_bytes() / 4; word += blockDim.x) {
      counts()[word] = 0;
    }
  }

  __device__ void add(std::uint32_t index, double amount) const {
    const bool is_shared = index - first < size;
    if (weighted) {
      is_shared ? atomicAdd(&sums()[index - first], amount) : atomicAdd(sum_at(index), amount);
    } else if (is_shared) {
      atomicAdd(&counts()[index - first], static_cast<unsigned>(amount));
    } else {
      atomicAdd(&table[index], static_cast<GpuEntry>(amount));
    }
  }

  /// Adds the shared entries to the table. All the block's threads call it.
  __device__ void flush() const {
    __syncthreads();
    for (unsigned at = threadIdx.x; at < size; at += blockDim.x) {
      if (weighted) {
        if (sums()[at] != 0) atomicAdd(sum_at(first + at), sums()[at]);
        sums()[at] = 0;
      } else {
        if (counts()[at] != 0) atomicAdd(&table[first + at], GpuEntry{counts()[at]});
        counts()[at] = 0;
      }
    }
  }

  /// All the block's threads call it for each part of up to 2^30 `samples`. It returns true if it
  /// had to flush, lest a count overflow or because it must `move`. A barrier must then follow.
  __device__ bool make_room(std::uint32_t samples, bool move = false) {
    samples_since_flush += samples;
    if (!move && samples_since_flush < 1U << 31) return false;
    flush();
    samples_since_flush = samples;
    return true;
  }

  __device__ double* sum_at(std::uint32_t index) const {
    return reinterpret_cast<double*>(&table[index]);
  }
};

}  // namespace yoke::detail
