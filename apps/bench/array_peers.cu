#include <cublas_v2.h>
#include <cusparse.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/array_peers.hpp"
#include "yoke/detail/cuda_handles.hpp"
#include "yoke/range.hpp"

namespace yoke::bench {
namespace {

constexpr unsigned peer_threads = 256;

template <class T>
class OnGpu {
 public:
  explicit OnGpu(std::size_t count)
      : memory_(detail::make_device_memory((count + 1) * sizeof(T))) {}
  explicit OnGpu(std::span<const T> from) : OnGpu(from.size()) {
    YOKE_CUDA_CALL(cudaMemcpy, get(), from.data(), from.size_bytes(), cudaMemcpyDefault);
    YOKE_CUDA_CALL(cudaStreamSynchronize, nullptr);
  }
  [[nodiscard]] T* get() const { return static_cast<T*>(memory_.get()); }

 private:
  detail::OwnedDeviceMemory memory_;
};

template <class T>
void enqueue(T* to, const T* from, std::size_t count, const detail::OwnedStream& stream) {
  YOKE_CUDA_CALL(cudaMemcpyAsync, to, from, count * sizeof(T), cudaMemcpyDefault, stream.get());
}

void finish(const detail::OwnedStream& stream) {
  check_cuda(cudaGetLastError(), "a peer's launch");
  YOKE_CUDA_CALL(cudaStreamSynchronize, stream.get());
}

constexpr int rows_in_block = 8;

/// `in` has a row before the first and one after the last.
__global__ void stencil_rows(const float* __restrict__ in, float* __restrict__ out,
                             std::int64_t rows, std::int64_t cols) {
  const std::int64_t x = std::int64_t{blockIdx.x} * peer_threads + threadIdx.x;
  const std::int64_t first = std::int64_t{blockIdx.y} * rows_in_block;
  if (x >= cols) return;
  const std::int64_t end = first + rows_in_block < rows ? first + rows_in_block : rows;
  for (std::int64_t y = first; y < end; ++y) {
    const float* const cell = in + y * cols + x;
    out[y * cols + x] = x == 0 || x == cols - 1
                            ? *cell
                            : 0.25F * ((cell[-1] + cell[1]) + (cell[-cols] + cell[cols]));
  }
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
      lanes_.push_back({OnGpu<float>((piece_ + 2) * cols_), OnGpu<float>(piece_ * cols_)});
  }

  void step(const Grids& grids) override {
    launch(in_.get() + cols_, out_.get() + cols_, end_ - 1, home_);
    for (std::uint64_t y = end_, turn = 0; y < grids.rows - 1; y += piece_, ++turn) {
      const Lane& lane = lanes_[turn % lanes_.size()];
      const std::uint64_t rows = std::min(piece_, grids.rows - 1 - y);
      enqueue<float>(lane.in.get(), grids.in + (y - 1) * cols_, (rows + 2) * cols_, lane.stream);
      launch(lane.in.get() + cols_, lane.out.get(), rows, lane.stream);
      enqueue<float>(grids.out + y * cols_, lane.out.get(), rows * cols_, lane.stream);
    }
    if (end_ < grids.rows - 1) {
      for (const Lane& lane : lanes_) finish(lane.stream);
      enqueue<float>(grids.out + (end_ - 1) * cols_, out_.get() + (end_ - 1) * cols_, cols_, home_);
      enqueue<float>(out_.get() + end_ * cols_, grids.out + end_ * cols_, cols_, home_);
    }
    finish(home_);
    std::swap(in_, out_);
  }

  void fetch(const Grids& grids) override {
    enqueue<float>(grids.in, in_.get(), end_ * cols_, home_);
    enqueue<float>(grids.out, out_.get(), end_ * cols_, home_);
    finish(home_);
  }

 private:
  struct Lane {
    OnGpu<float> in;
    OnGpu<float> out;
    detail::OwnedStream stream = detail::make_stream();
  };

  void launch(const float* in, float* out, std::uint64_t rows,
              const detail::OwnedStream& stream) const {
    if (rows == 0) return;
    const dim3 grid(task_count(cols_, peer_threads), task_count(rows, rows_in_block));
    stencil_rows<<<grid, peer_threads, 0, stream.get()>>>(in, out, static_cast<std::int64_t>(rows),
                                                          static_cast<std::int64_t>(cols_));
  }

  std::uint64_t cols_;
  std::uint64_t end_;  ///< Of the resident rows.
  std::uint64_t piece_;
  OnGpu<float> in_;
  OnGpu<float> out_;
  detail::OwnedStream home_ = detail::make_stream();
  std::vector<Lane> lanes_;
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
    enqueue<float>(centres_.get(), centres.data(), centres.size(), stream_);
    YOKE_CUDA_CALL(cudaMemsetAsync, totals_.get(), 0, sizeof(ClusterSums), stream_.get());
    assign_points<<<blocks_, peer_threads, 0, stream_.get()>>>(
        reinterpret_cast<const PeerPoint*>(points_.get()), count_,
        reinterpret_cast<const PeerPoint*>(centres_.get()), totals_.get());
    ClusterSums totals{};
    enqueue<ClusterSums>(&totals, totals_.get(), 1, stream_);
    finish(stream_);
    for (std::size_t at = 0; at < centres.size(); ++at) {
      const std::size_t k = at / peer_dimensions;
      if (totals.members[k] == 0) continue;
      centres[at] = static_cast<float>(totals.sums[at % peer_dimensions][k] / totals.members[k]);
    }
  }

 private:
  OnGpu<float> points_;
  std::uint64_t count_;
  OnGpu<float> centres_{std::size_t{peer_clusters} * peer_dimensions};
  OnGpu<ClusterSums> totals_{1};
  detail::OwnedStream stream_ = detail::make_stream();
  int blocks_ = 0;
};

void require_success(int status) {
  if (status != 0)
    throw GpuError("cuSPARSE or cuBLAS failed with status " + std::to_string(status));
}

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
    require_success(cusparseCreate(&sparse_));
    require_success(cublasCreate(&blas_));
    require_success(cusparseCreateCsr(&matrix_, size_, size_, std::ssize(values), starts_.get(),
                                      columns_.get(), values_.get(), CUSPARSE_INDEX_32I,
                                      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    require_success(cusparseCreateDnVec(&in_, size_, x_.get(), CUDA_R_32F));
    require_success(cusparseCreateDnVec(&out_, size_, y_.get(), CUDA_R_32F));
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, 1, &bytes);
    scratch_ = OnGpu<char>(bytes);
    call(cusparseSpMV_preprocess, 1, scratch_.get());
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
    require_success(cublasSdot(blas_, size_, y_.get(), 1, y_.get(), 1, &squares));
    std::swap(x_, y_);
    std::swap(in_, out_);
    return std::sqrt(squares);
  }

  std::array<std::vector<float>, 2> fetch() override {
    const auto copy_of = [this](const OnGpu<float>& vector) {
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
    require_success(function(sparse_, CUSPARSE_OPERATION_NON_TRANSPOSE, &scale, matrix_, in_, &zero,
                             out_, CUDA_R_32F, CUSPARSE_SPMV_CSR_ALG1, last));
  }

  int size_;
  OnGpu<int> starts_;
  OnGpu<int> columns_;
  OnGpu<float> values_;
  OnGpu<float> x_;
  OnGpu<float> y_;
  OnGpu<char> scratch_{1};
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

std::unique_ptr<KmeansPeer> make_kmeans_peer(std::span<const float> points) {
  return std::make_unique<CudaKmeans>(points);
}

std::unique_ptr<SpmvPeer> make_spmv_peer(std::span<const int> starts, std::span<const int> columns,
                                         std::span<const float> values, std::span<const float> x) {
  return std::make_unique<CusparseSpmv>(starts, columns, values, x);
}

}  // namespace yoke::bench
