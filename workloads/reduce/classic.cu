// The textbook kernels, for comparison: a tree in memory over one element for each thread.
#include <cooperative_groups.h>

#include <algorithm>
#include <string>
#include <utility>

#include "reduce/totals.cuh"
#include "yoke/check_cuda.hpp"

namespace yoke::detail {
namespace {

constexpr unsigned classic_max_threads = 1024;
constexpr unsigned classic_default_threads = 256;

/// The most elements in a launch. More means fewer launches, and more scratch memory: a cell for
/// each block, or under `global` for each thread.
constexpr std::uint64_t classic_batch = std::uint64_t{1} << 26;
constexpr std::uint64_t classic_global_batch = std::uint64_t{1} << 22;

/// The input's elements, or the totals of an earlier pass. The type is a run-time value, which
/// costs a uniform branch and saves a kernel for each.
struct Terms {
  const void* data;
  std::uint64_t count;
  unsigned element_bytes = 0;  ///< 0 for totals.
  KeyCode code{};

  template <class T>
  __device__ T at(std::uint64_t index) const {
    return static_cast<const T*>(data)[index];
  }

  template <class Total>
  __device__ Total load(std::uint64_t index) const {
    if (index >= count) return Total{};
    if (element_bytes == 0) return at<Total>(index);
    if constexpr (std::is_same_v<Total, double>) {
      return element_bytes == 4 ? at<float>(index) : at<double>(index);
    } else {
      if (element_bytes == 1) return Total::of(code.key(at<std::uint8_t>(index)));
      if (element_bytes == 2) return Total::of(code.key(at<std::uint16_t>(index)));
      if (element_bytes == 4) return Total::of(code.key(at<std::uint32_t>(index)));
      return Total::of(code.key(at<std::uint64_t>(index)));
    }
  }
};

/// Halves the block's `cells` until one is left, and returns it to thread 0. A thread writes only
/// its own cell, and the last read of another's is behind a barrier, so calls may follow at once.
template <class Total>
__device__ Total halve_cells(Total* cells, Total value) {
  cells[threadIdx.x] = value;
  __syncthreads();
  for (unsigned live = blockDim.x; live > 1; live -= live / 2) {
    const unsigned partner = threadIdx.x + live - live / 2;
    if (partner < live) add_to(cells[threadIdx.x], cells[partner]);
    __syncthreads();
  }
  return cells[threadIdx.x];
}

/// Leaves each block's total in `block_totals`, or merges it into `result` if that is null.
template <class Total, ReduceStrategy Where>
__global__ void __launch_bounds__(classic_max_threads)
    tree_pass(Terms terms, Total* global_cells, Total* block_totals, Total* result) {
  const std::uint64_t first = std::uint64_t{blockIdx.x} * blockDim.x;
  Total* cells = nullptr;
  if constexpr (Where == ReduceStrategy::global) {
    cells = global_cells + first;
  } else if constexpr (Where == ReduceStrategy::dynamic_shared) {
    extern __shared__ uint4 dynamic_cells[];
    cells = reinterpret_cast<Total*>(dynamic_cells);
  } else {
    __shared__ Total static_cells[classic_max_threads];
    cells = static_cells;
  }
  const Total total = halve_cells(cells, terms.load<Total>(first + threadIdx.x));
  if (threadIdx.x != 0) return;
  if (block_totals != nullptr) {
    block_totals[blockIdx.x] = total;
  } else {
    add_atomically(*result, total);
  }
}

/// The grid must be resident all at once, so it strides over the input.
template <class Total>
__global__ void __launch_bounds__(classic_max_threads)
    cooperative_pass(Terms terms, Total* block_totals, Total* result) {
  __shared__ Total cells[classic_max_threads];
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  Total total{};
  for (std::uint64_t i = grid.thread_rank(); i < terms.count; i += grid.num_threads()) {
    add_to(total, terms.load<Total>(i));
  }
  total = halve_cells(cells, total);
  if (threadIdx.x == 0) block_totals[blockIdx.x] = total;
  grid.sync();
  if (blockIdx.x != 0) return;
  total = Total{};
  for (unsigned i = threadIdx.x; i < gridDim.x; i += blockDim.x) add_to(total, block_totals[i]);
  total = halve_cells(cells, total);
  if (threadIdx.x == 0) add_atomically(*result, total);
}

unsigned classic_threads(const GpuContext& gpu) {
  const unsigned asked = gpu.options().block_threads;
  return asked != 0 ? asked : classic_default_threads;
}

/// Scratch memory with a part for each lease that can be in flight.
template <class Total>
class SlotScratch {
 public:
  SlotScratch(GpuContext& gpu, std::uint64_t size)
      : first_(size == 0 ? nullptr : gpu.allocate<Total>(size * lease_slots).data()), size_(size) {}
  Total* of(const Lease& lease) const { return first_ + lease.slot * size_; }

 private:
  Total* first_;
  std::uint64_t size_;
};

/// The `count` elements of a lease from `first` on, or as many as it has.
Terms terms_of(const Lease& lease, DType dtype, std::uint64_t first, std::uint64_t count) {
  const auto bytes = static_cast<unsigned>(size_of(dtype));
  return {static_cast<const char*>(lease.input.data) + first * bytes,
          std::min(count, lease.input.size / bytes - first), bytes, KeyCode(dtype)};
}

template <class Total>
class TreeBody {
 public:
  TreeBody(ReduceCore& core, GpuContext& gpu)
      : strategy_(core.options.strategy),
        dtype_(core.values.dtype),
        threads_(classic_threads(gpu)),
        batch_(std::min(std::min(gpu.max_lease(), core.tasks) * core.task_bytes / size_of(dtype_),
                        in_global() ? classic_global_batch : classic_batch)),
        cells_(gpu, in_global() ? blocks_for(batch_) * threads_ : 0),
        odd_totals_(gpu, in_one_pass() ? 0 : blocks_for(batch_)),
        even_totals_(gpu, in_one_pass() ? 0 : blocks_for(blocks_for(batch_))),
        result_(collected_total<Total>(core, gpu)) {}

  void operator()(const Lease& lease) const {
    for (std::uint64_t first = 0; first * size_of(dtype_) < lease.input.size; first += batch_) {
      Terms terms = terms_of(lease, dtype_, first, batch_);
      Total* to = odd_totals_.of(lease);
      Total* spare = even_totals_.of(lease);
      while (!in_one_pass() && terms.count > threads_) {
        launch(terms, to, lease);
        terms = {to, blocks_for(terms.count)};
        std::swap(to, spare);
      }
      launch(terms, nullptr, lease);
    }
  }

 private:
  bool in_global() const { return strategy_ == ReduceStrategy::global; }
  bool in_one_pass() const { return strategy_ == ReduceStrategy::atomic; }
  std::uint64_t blocks_for(std::uint64_t terms) const { return task_count(terms, threads_); }

  void launch(const Terms& terms, Total* block_totals, const Lease& lease) const {
    const bool dynamic = strategy_ == ReduceStrategy::dynamic_shared;
    auto* pass = tree_pass<Total, ReduceStrategy::shared>;
    if (in_global()) pass = tree_pass<Total, ReduceStrategy::global>;
    if (dynamic) pass = tree_pass<Total, ReduceStrategy::dynamic_shared>;
    const auto blocks = static_cast<unsigned>(blocks_for(terms.count));
    const std::size_t shared_bytes = dynamic ? threads_ * sizeof(Total) : 0;
    pass<<<blocks, threads_, shared_bytes, lease.stream>>>(terms, cells_.of(lease), block_totals,
                                                           result_);
    check_cuda(cudaGetLastError(), "the launch of a reduction pass");
  }

  ReduceStrategy strategy_;
  DType dtype_;
  unsigned threads_;
  std::uint64_t batch_;
  SlotScratch<Total> cells_;
  SlotScratch<Total> odd_totals_;
  SlotScratch<Total> even_totals_;
  Total* result_;
};

template <class Total>
unsigned cooperative_blocks(const GpuContext& gpu, unsigned threads) {
  int each = 0;
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, cooperative_pass<Total>,
                                                           static_cast<int>(threads), 0),
             "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  const unsigned limit = static_cast<unsigned>(each) * gpu.info().multiprocessors;
  const unsigned asked = gpu.options().blocks;
  if (asked > limit) {
    throw Unsupported("a cooperative grid of " + std::to_string(asked) +
                      " blocks cannot be resident: the limit is " + std::to_string(limit));
  }
  return asked != 0 ? asked : limit;
}

template <class Total>
LeaseBody cooperative_body(ReduceCore& core, GpuContext& gpu) {
  const unsigned threads = classic_threads(gpu);
  const unsigned blocks = cooperative_blocks<Total>(gpu, threads);
  const SlotScratch<Total> scratch(gpu, blocks);
  Total* result = collected_total<Total>(core, gpu);
  return [=, dtype = core.values.dtype](const Lease& lease) mutable {
    Terms terms = terms_of(lease, dtype, 0, lease.input.size);
    Total* block_totals = scratch.of(lease);
    void* arguments[] = {&terms, &block_totals, &result};
    const auto grid = std::min<std::uint64_t>(blocks, task_count(terms.count, threads));
    check_cuda(cudaLaunchCooperativeKernel(cooperative_pass<Total>, static_cast<unsigned>(grid),
                                           threads, arguments, 0, lease.stream),
               "cudaLaunchCooperativeKernel");
  };
}

}  // namespace

LeaseBody classic_body(ReduceCore& core, GpuContext& gpu) {
  return with_total_type(core.options.op, core.values.dtype, [&](auto zero) -> LeaseBody {
    using Total = decltype(zero);
    if (core.options.strategy != ReduceStrategy::cooperative) return TreeBody<Total>(core, gpu);
    return cooperative_body<Total>(core, gpu);
  });
}

}  // namespace yoke::detail
