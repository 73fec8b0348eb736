#include <cublas_v2.h>

#include <algorithm>
#include <array>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <numeric>

#include "bench/cuda_helpers.cuh"
#include "bench/gpu_peers.hpp"

namespace yoke::bench {
namespace {

// Large enough to fill the link, and small enough that the last piece's kernel hardly shows.
constexpr std::uint64_t piece_bytes = 32 << 20;

struct CopyLane : CudaStream {
  /// CUB's two calls: the first asks how much scratch memory the second needs.
  template <class Call>
  void run_cub(Call call) {
    std::size_t size = 0;
    check_cuda(call(nullptr, size), "CUB");
    check_cuda(call(scratch.reserve(size), size), "CUB");
  }

  CudaArray<char> scratch;
};

class CudaPeers final : public GpuPeers {
 public:
  std::vector<std::uint64_t> histogram(View samples, Memory memory, unsigned bins) override {
    const auto parts =
        in_pieces<unsigned>(samples, memory, bins, [&](CopyLane& queue, View piece, unsigned* out) {
          const auto count = [&](const auto* data, auto top) {
            queue.run_cub([&](void* scratch, std::size_t& size) {
              return cub::DeviceHistogram::HistogramEven(
                  scratch, size, data, out, static_cast<int>(bins) + 1, decltype(top){0}, top,
                  static_cast<std::int64_t>(piece.size), queue.get());
            });
          };
          if (piece.dtype == DType::u8) count(static_cast<const std::uint8_t*>(piece.data), 1 << 8);
          // With integer levels CUB would divide for each sample. Floats are exact here.
          if (piece.dtype == DType::u16)
            count(static_cast<const std::uint16_t*>(piece.data), 0x1p16F);
          if (piece.dtype == DType::f32) count(static_cast<const float*>(piece.data), 1.0F);
        });
    std::vector<std::uint64_t> counts(bins);
    for (std::size_t i = 0; i < parts.size(); ++i) counts[i % bins] += parts[i];
    return counts;
  }

  double sum(View values, Memory memory) override {
    const auto parts =
        in_pieces<float>(values, memory, 1, [](CopyLane& queue, View piece, float* out) {
          queue.run_cub([&](void* scratch, std::size_t& size) {
            return cub::DeviceReduce::Sum(scratch, size, static_cast<const float*>(piece.data), out,
                                          piece.size, queue.get());
          });
        });
    return std::accumulate(parts.begin(), parts.end(), 0.0);
  }

  void pad(View packed, void* padded, const PadOptions& matrix) override {
    const std::uint64_t data = matrix.cols * size_of(packed.dtype);
    const std::uint64_t pitch = data + matrix.pad * size_of(packed.dtype);
    char* const on_gpu = data_.reserve(matrix.rows * pitch);
    const std::uint64_t piece_rows = task_count(piece_bytes, pitch);
    for (std::uint64_t row = 0; row < matrix.rows; row += piece_rows) {
      const CopyLane& queue = queues_[row / piece_rows % queues_.size()];
      const std::uint64_t rows = std::min(piece_rows, matrix.rows - row);
      char* const piece = on_gpu + row * pitch;
      YOKE_CUDA_CALL(cudaMemsetAsync, piece, 0, rows * pitch, queue.get());
      YOKE_CUDA_CALL(cudaMemcpy2DAsync, piece, pitch,
                     static_cast<const char*>(packed.data) + row * data, data, data, rows,
                     cudaMemcpyHostToDevice, queue.get());
      queue.copy(static_cast<char*>(padded) + row * pitch, piece, rows * pitch);
    }
    for (const CopyLane& queue : queues_) queue.wait();
  }

  void matmul(const float* a, const float* b, float* c, int size) override {
    if (!blas_) {
      cublasHandle_t made = nullptr;
      check_status(cublasCreate(&made));
      blas_.reset(made);
    }
    const std::size_t side = size;
    const std::size_t count = side * side;
    float* const gpu_b = reinterpret_cast<float*>(data_.reserve(3 * count * sizeof(float)));
    queues_.front().copy(gpu_b, b, count);
    queues_.front().wait();
    // A and C go in bands of rows, so that their copies overlap the products, as yoke's do.
    const std::size_t band = task_count(side, 8);
    for (std::size_t row = 0; row < side; row += band) {
      const CopyLane& queue = queues_[row / band % queues_.size()];
      const std::size_t rows = std::min(band, side - row);
      float* const gpu_a = gpu_b + count + row * side;
      float* const gpu_c = gpu_a + count;
      queue.copy(gpu_a, a + row * side, rows * side);
      const float one = 1;
      const float zero = 0;
      check_status(cublasSetStream(blas_.get(), queue.get()));
      // cuBLAS is column-major, and the transpose of A B is B' A'.
      check_status(cublasSgemm(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_N, size, static_cast<int>(rows),
                               size, &one, gpu_b, size, gpu_a, size, &zero, gpu_c, size));
      queue.copy(c + row * side, gpu_c, rows * side);
    }
    for (const CopyLane& queue : queues_) queue.wait();
  }

  void copy_in(Bytes from) override {
    copier_.copy(copier_.scratch.reserve(from.size), static_cast<const char*>(from.data),
                 from.size);
    copier_.wait();
  }

 private:
  /// Calls `work(queue, piece on the GPU, its outputs)`, and gives the outputs of all the pieces.
  template <class Output, class Work>
  std::span<const Output> in_pieces(View input, Memory memory, std::size_t outputs, Work work) {
    const Bytes bytes = input.bytes();
    const std::uint64_t step = memory == Memory::pinned ? piece_bytes : bytes.size;
    const std::uint64_t pieces = task_count(bytes.size, step);
    const std::size_t output_bytes = pieces * outputs * sizeof(Output);
    auto* const on_gpu = reinterpret_cast<Output*>(results_.reserve(output_bytes));
    auto* const on_host = reinterpret_cast<Output*>(host_results_.reserve(output_bytes));
    for (std::uint64_t piece = 0; piece < pieces; ++piece) {
      CopyLane& queue = queues_[piece % queues_.size()];
      const Range part = items_of({piece, piece + 1}, step, bytes.size);
      const char* data = static_cast<const char*>(bytes.data) + part.begin;
      if (memory != Memory::device) {
        char* const copy = data_.reserve(bytes.size) + part.begin;
        queue.copy(copy, data, part.size());
        data = copy;
      }
      work(queue, View(data, part.size() / size_of(input.dtype), input.dtype, true),
           on_gpu + piece * outputs);
    }
    for (std::size_t other = 1; other < std::min(pieces, queues_.size()); ++other)
      queues_[other].wait();
    queues_[0].copy(on_host, on_gpu, pieces * outputs);
    queues_[0].wait();
    return {on_host, pieces * outputs};
  }

  std::array<CopyLane, 3> queues_;
  CopyLane copier_;
  CudaArray<char> data_;
  CudaArray<char> results_;
  CudaArray<char, true> host_results_;
  std::unique_ptr<cublasContext, cublasStatus_t (*)(cublasHandle_t)> blas_{nullptr, cublasDestroy};
};

}  // namespace

std::unique_ptr<GpuPeers> make_gpu_peers() { return std::make_unique<CudaPeers>(); }

}  // namespace yoke::bench
