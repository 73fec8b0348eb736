#include <cublas_v2.h>
#include <cusparse.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/array_peers.hpp"
#include "bench/cuda_helpers.cuh"
#include "yoke/range.hpp"

namespace yoke::bench {
namespace {

constexpr unsigned peer_threads = 256;
constexpr int rows_in_block = 16;

/// `in` has a row before the first and one after the last. It is tuned as yoke's loop kernel is: a
/// thread has 16 rows of one column, and its block first prefetches them all. `ahead` is `in`
/// again, because a pointer that assembly has seen loses its __restrict__.
__global__ void stencil_rows(const float* __restrict__ in, const float* ahead,
                             float* __restrict__ out, std::int64_t rows, std::int64_t cols) {
  const std::int64_t x = std::int64_t{blockIdx.x} * peer_threads + threadIdx.x;
  if (x >= cols) return;
  const std::int64_t first = std::int64_t{blockIdx.y} * rows_in_block;
  const int count = rows - first < rows_in_block ? static_cast<int>(rows - first) : rows_in_block;
  std::int64_t at = first * cols + x;
  // Neighbouring threads share their lines of memory, so each asks for a different row.
  if (const int turn = static_cast<int>(threadIdx.x % rows_in_block); turn < count) {
    const std::size_t address = __cvta_generic_to_global(ahead + at + turn * cols);
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
  }
  if (x == 0 || x == cols - 1) {
    for (int row = 0; row < count; ++row, at += cols) out[at] = in[at];
    return;
  }
  // The loop has no branch, so the compiler issues several rows' loads together.
  for (int row = 0; row < count; ++row, at += cols)
    out[at] = 0.25F * ((in[at - 1] + in[at + 1]) + (in[at - cols] + in[at + cols]));
}

class CudaStencil final : public StencilPeer {
 public:
  CudaStencil(const Grids& grids, std::uint64_t resident)
      : cols_(grids.cols),
        end_(std::clamp<std::uint64_t>(resident, 1, grids.rows - 1)),
        piece_((32 << 20) / sizeof(float) / cols_),
        in_(std::span<const float>(grids.in, (end_ + 1) * cols_)),
        out_(std::span<const float>(grids.out, (end_ + 1) * cols_)) {
    while (lanes_.size() < 3)
      lanes_.push_back({CudaArray<float>((piece_ + 2) * cols_), CudaArray<float>(piece_ * cols_)});
  }

  void step(const Grids& grids) override {
    launch(in_.get() + cols_, out_.get() + cols_, end_ - 1, stream_);
    for (std::uint64_t y = end_, turn = 0; y < grids.rows - 1; y += piece_, ++turn) {
      const Lane& lane = lanes_[turn % lanes_.size()];
      const std::uint64_t rows = std::min(piece_, grids.rows - 1 - y);
      lane.stream.copy(lane.in.get(), grids.in + (y - 1) * cols_, (rows + 2) * cols_);
      launch(lane.in.get() + cols_, lane.out.get(), rows, lane.stream);
      lane.stream.copy(grids.out + y * cols_, lane.out.get(), rows * cols_);
    }
    if (end_ < grids.rows - 1) {
      for (const Lane& lane : lanes_) lane.stream.wait();
      stream_.copy(grids.out + (end_ - 1) * cols_, out_.get() + (end_ - 1) * cols_, cols_);
      stream_.copy(out_.get() + end_ * cols_, grids.out + end_ * cols_, cols_);
    }
    check_cuda(cudaGetLastError(), "a peer's launch");
    stream_.wait();
    std::swap(in_, out_);
  }

  void fetch(const Grids& grids) override {
    stream_.copy(grids.in, in_.get(), end_ * cols_);
    stream_.copy(grids.out, out_.get(), end_ * cols_);
    stream_.wait();
  }

 private:
  struct Lane {
    CudaArray<float> in;
    CudaArray<float> out;
    CudaStream stream{};
  };

  void launch(const float* in, float* out, std::uint64_t rows, const CudaStream& stream) const {
    if (rows == 0) return;
    const dim3 grid(task_count(cols_, peer_threads), task_count(rows, rows_in_block));
    stencil_rows<<<grid, peer_threads, 0, stream.get()>>>(
        in, in, out, static_cast<std::int64_t>(rows), static_cast<std::int64_t>(cols_));
  }

  std::uint64_t cols_;
  std::uint64_t end_;  ///< Of the resident rows.
  std::uint64_t piece_;
  CudaArray<float> in_;
  CudaArray<float> out_;
  CudaStream stream_;
  std::vector<Lane> lanes_;
};

__global__ void stencil_cells(const float* __restrict__ in, float* __restrict__ out,
                              unsigned cols) {
  const unsigned x = blockIdx.x * peer_threads + threadIdx.x;
  const unsigned at = (blockIdx.y + 1) * cols + x;
  if (x == 0 || x >= cols - 1) return;
  out[at] = 0.25F * ((in[at - 1] + in[at + 1]) + (in[at - cols] + in[at + cols]));
}

class CudaLaunches final : public LaunchesPeer {
 public:
  CudaLaunches(std::uint64_t rows, std::uint64_t cols)
      : rows_(rows), cols_(cols), in_(rows * cols), out_(rows * cols) {}

  void run(unsigned steps) override {
    const dim3 grid(task_count(cols_, peer_threads), rows_ - 2);
    for (unsigned step = 0; step < steps; ++step, std::swap(in_, out_)) {
      stencil_cells<<<grid, peer_threads, 0, stream_.get()>>>(in_.get(), out_.get(),
                                                              static_cast<unsigned>(cols_));
    }
    check_cuda(cudaGetLastError(), "a peer's launch");
    stream_.wait();
  }

  void upload(const Grids& grids) override { copy(in_.get(), out_.get(), grids.in, grids.out); }
  void fetch(const Grids& grids) override { copy(grids.in, grids.out, in_.get(), out_.get()); }

 private:
  void copy(float* in, float* out, const float* from_in, const float* from_out) const {
    stream_.copy(in, from_in, rows_ * cols_);
    stream_.copy(out, from_out, rows_ * cols_);
    stream_.wait();
  }

  std::uint64_t rows_;
  std::uint64_t cols_;
  CudaArray<float> in_;
  CudaArray<float> out_;
  CudaStream stream_;
};

struct alignas(16) PeerPoint : std::array<float, peer_dimensions> {};

struct ClusterSums {
  std::array<std::array<double, peer_clusters>, peer_dimensions> sums;
  std::array<unsigned, peer_clusters> members;
};

__global__ void assign_points(const PeerPoint* __restrict__ points, std::uint64_t count,
                              const PeerPoint* __restrict__ all_centres, ClusterSums* totals) {
  __shared__ std::array<PeerPoint, peer_clusters> centres;
  __shared__ ClusterSums own;
  if (const unsigned k = threadIdx.x; k < peer_clusters) {
    centres[k] = all_centres[k];
    own.members[k] = 0;
    for (auto& axis : own.sums) axis[k] = 0;
  }
  __syncthreads();
  const std::uint64_t stride = std::uint64_t{gridDim.x} * peer_threads;
  for (std::uint64_t i = std::uint64_t{blockIdx.x} * peer_threads + threadIdx.x; i < count;
       i += stride) {
    const PeerPoint point = points[i];
    unsigned nearest = 0;
    float least = INFINITY;
#pragma unroll 4
    for (unsigned k = 0; k < peer_clusters; ++k) {
      float distance = 0;
      for (unsigned d = 0; d < peer_dimensions; ++d)
        distance += (point[d] - centres[k][d]) * (point[d] - centres[k][d]);
      nearest = distance < least ? k : nearest;
      least = fminf(distance, least);
    }
    for (unsigned d = 0; d < peer_dimensions; ++d) atomicAdd(&own.sums[d][nearest], point[d]);
    atomicAdd(&own.members[nearest], 1);
  }
  __syncthreads();
  if (const unsigned k = threadIdx.x; k < peer_clusters) {
    atomicAdd(&totals->members[k], own.members[k]);
    for (unsigned d = 0; d < peer_dimensions; ++d) atomicAdd(&totals->sums[d][k], own.sums[d][k]);
  }
}

class CudaKmeans final : public KmeansPeer {
 public:
  explicit CudaKmeans(std::span<const float> points)
      : points_(points), count_(points.size() / peer_dimensions) {
    int each = 0;
    int multiprocessors = 0;
    YOKE_CUDA_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &each, assign_points,
                   peer_threads, 0);
    YOKE_CUDA_CALL(cudaDeviceGetAttribute, &multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    blocks_ = each * multiprocessors;
  }

  void step(std::span<float> centres) override {
    stream_.copy(centres_.get(), centres.data(), centres.size());
    YOKE_CUDA_CALL(cudaMemsetAsync, totals_.get(), 0, sizeof(ClusterSums), stream_.get());
    assign_points<<<blocks_, peer_threads, 0, stream_.get()>>>(
        reinterpret_cast<const PeerPoint*>(points_.get()), count_,
        reinterpret_cast<const PeerPoint*>(centres_.get()), totals_.get());
    check_cuda(cudaGetLastError(), "a peer's launch");
    ClusterSums totals{};
    stream_.copy(&totals, totals_.get(), 1);
    stream_.wait();
    for (std::size_t at = 0; at < centres.size(); ++at) {
      const std::size_t k = at / peer_dimensions;
      if (totals.members[k] == 0) continue;
      centres[at] = static_cast<float>(totals.sums[at % peer_dimensions][k] / totals.members[k]);
    }
  }

 private:
  CudaArray<float> points_;
  std::uint64_t count_;
  CudaArray<float> centres_{std::size_t{peer_clusters} * peer_dimensions};
  CudaArray<ClusterSums> totals_{1};
  CudaStream stream_;
  int blocks_ = 0;
};

class CusparseSpmv final : public SpmvPeer {
 public:
  CusparseSpmv(std::span<const int> starts, std::span<const int> columns,
               std::span<const float> values, std::span<const float> x)
      : size_(static_cast<int>(x.size())),
        starts_(starts),
        columns_(columns),
        values_(values),
        x_(x),
        y_(x) {
    check_status(cusparseCreate(&sparse_));
    check_status(cublasCreate(&blas_));
    check_status(cusparseCreateCsr(&matrix_, size_, size_, std::ssize(values), starts_.get(),
                                   columns_.get(), values_.get(), CUSPARSE_INDEX_32I,
                                   CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    check_status(cusparseCreateDnVec(&in_, size_, x_.get(), CUDA_R_32F));
    check_status(cusparseCreateDnVec(&out_, size_, y_.get(), CUDA_R_32F));
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, 1, &bytes);
    call(cusparseSpMV_preprocess, 1, scratch_.reserve(bytes));
  }
  ~CusparseSpmv() override {
    cusparseDestroyDnVec(in_);
    cusparseDestroyDnVec(out_);
    cusparseDestroySpMat(matrix_);
    cusparseDestroy(sparse_);
    cublasDestroy(blas_);
  }

  double step(float scale) override {
    call(cusparseSpMV, scale, scratch_.get());
    float squares = 0;
    check_status(cublasSdot(blas_, size_, y_.get(), 1, y_.get(), 1, &squares));
    std::swap(x_, y_);
    std::swap(in_, out_);
    return std::sqrt(squares);
  }

  std::array<std::vector<float>, 2> fetch() override {
    const auto copy_of = [this](const CudaArray<float>& vector) {
      std::vector<float> copy(size_);
      YOKE_CUDA_CALL(cudaMemcpy, copy.data(), vector.get(), copy.size() * sizeof(float),
                     cudaMemcpyDefault);
      return copy;
    };
    return {copy_of(y_), copy_of(x_)};
  }

 private:
  template <class Function, class Last>
  void call(Function function, float scale, Last last) {
    const float zero = 0;
    check_status(function(sparse_, CUSPARSE_OPERATION_NON_TRANSPOSE, &scale, matrix_, in_, &zero,
                          out_, CUDA_R_32F, CUSPARSE_SPMV_CSR_ALG1, last));
  }

  int size_;
  CudaArray<int> starts_;
  CudaArray<int> columns_;
  CudaArray<float> values_;
  CudaArray<float> x_;
  CudaArray<float> y_;
  CudaArray<char> scratch_;
  cusparseHandle_t sparse_ = nullptr;
  cublasHandle_t blas_ = nullptr;
  cusparseSpMatDescr_t matrix_ = nullptr;
  cusparseDnVecDescr_t in_ = nullptr;
  cusparseDnVecDescr_t out_ = nullptr;
};

}  // namespace

std::unique_ptr<StencilPeer> make_stencil_peer(const Grids& grids, std::uint64_t resident) {
  return std::make_unique<CudaStencil>(grids, resident);
}

std::unique_ptr<LaunchesPeer> make_launches_peer(std::uint64_t rows, std::uint64_t cols) {
  return std::make_unique<CudaLaunches>(rows, cols);
}

std::unique_ptr<KmeansPeer> make_kmeans_peer(std::span<const float> points) {
  return std::make_unique<CudaKmeans>(points);
}

std::unique_ptr<SpmvPeer> make_spmv_peer(std::span<const int> starts, std::span<const int> columns,
                                         std::span<const float> values, std::span<const float> x) {
  return std::make_unique<CusparseSpmv>(starts, columns, values, x);
}

}  // namespace yoke::bench
