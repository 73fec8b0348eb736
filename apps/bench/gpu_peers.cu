#include <cublas_v2.h>

#include <algorithm>
#include <array>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <numeric>

#include "bench/gpu_peers.hpp"
#include "yoke/detail/cuda_handles.hpp"

namespace yoke::bench {
namespace {

// Large enough to fill the link, and small enough that the last piece's kernel hardly shows.
constexpr std::uint64_t piece_bytes = 32 << 20;

/// Memory that only grows, so that a warm peer allocates nothing.
template <bool OnHost>
class Kept {
 public:
  template <class T = char>
  T* get(std::size_t count) {
    if (count * sizeof(T) > size_) {
      memory_.reset();
      size_ = count * sizeof(T);
      void* memory = nullptr;
      check_cuda(OnHost ? cudaMallocHost(&memory, size_) : cudaMalloc(&memory, size_),
                 "an allocation");
      memory_.reset(memory);
    }
    return static_cast<T*>(memory_.get());
  }

 private:
  std::conditional_t<OnHost, detail::OwnedHostMemory, detail::OwnedDeviceMemory> memory_;
  std::size_t size_ = 0;
};

struct Queue {
  [[nodiscard]] cudaStream_t stream() const { return owner.get(); }
  void copy(void* to, const void* from, std::size_t size) const {
    check_cuda(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream()), "cudaMemcpyAsync");
  }
  void wait() const { check_cuda(cudaStreamSynchronize(stream()), "cudaStreamSynchronize"); }

  /// CUB's two calls: the first asks how much scratch memory the second needs.
  template <class Call>
  void run_cub(Call call) {
    std::size_t size = 0;
    check_cuda(call(nullptr, size), "CUB");
    check_cuda(call(scratch.get(size + 1), size), "CUB");
  }

  detail::OwnedStream owner = detail::make_stream();
  Kept<false> scratch;
};

void check_blas(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS) throw GpuError(std::string(call) + " failed");
}

class CudaPeers final : public GpuPeers {
 public:
  std::vector<std::uint64_t> histogram(View samples, Memory memory, unsigned bins) override {
    const auto parts =
        in_pieces<unsigned>(samples, memory, bins, [&](Queue& queue, View piece, unsigned* out) {
          const auto count = [&](const auto* data, auto top) {
            queue.run_cub([&](void* scratch, std::size_t& size) {
              return cub::DeviceHistogram::HistogramEven(
                  scratch, size, data, out, static_cast<int>(bins) + 1, decltype(top){0}, top,
                  static_cast<std::int64_t>(piece.size), queue.stream());
            });
          };
          if (piece.dtype == DType::u8) count(static_cast<const std::uint8_t*>(piece.data), 1 << 8);
          if (piece.dtype == DType::u16)
            count(static_cast<const std::uint16_t*>(piece.data), 1 << 16);
          if (piece.dtype == DType::f32) count(static_cast<const float*>(piece.data), 1.0F);
        });
    std::vector<std::uint64_t> counts(bins);
    for (std::size_t i = 0; i < parts.size(); ++i) counts[i % bins] += parts[i];
    return counts;
  }

  double sum(View values, Memory memory) override {
    const auto parts =
        in_pieces<float>(values, memory, 1, [](Queue& queue, View piece, float* out) {
          queue.run_cub([&](void* scratch, std::size_t& size) {
            return cub::DeviceReduce::Sum(scratch, size, static_cast<const float*>(piece.data), out,
                                          piece.size, queue.stream());
          });
        });
    return std::accumulate(parts.begin(), parts.end(), 0.0);
  }

  void pad(View packed, void* padded, const PadOptions& matrix) override {
    const std::uint64_t data = matrix.cols * size_of(packed.dtype);
    const std::uint64_t pitch = data + matrix.pad * size_of(packed.dtype);
    char* const on_gpu = data_.get(matrix.rows * pitch);
    const std::uint64_t piece_rows = task_count(piece_bytes, pitch);
    for (std::uint64_t row = 0; row < matrix.rows; row += piece_rows) {
      const Queue& queue = queues_[row / piece_rows % queues_.size()];
      const std::uint64_t rows = std::min(piece_rows, matrix.rows - row);
      char* const piece = on_gpu + row * pitch;
      check_cuda(cudaMemsetAsync(piece, 0, rows * pitch, queue.stream()), "cudaMemsetAsync");
      check_cuda(cudaMemcpy2DAsync(piece, pitch, static_cast<const char*>(packed.data) + row * data,
                                   data, data, rows, cudaMemcpyHostToDevice, queue.stream()),
                 "cudaMemcpy2DAsync");
      queue.copy(static_cast<char*>(padded) + row * pitch, piece, rows * pitch);
    }
    for (const Queue& queue : queues_) queue.wait();
  }

  void matmul(const float* a, const float* b, float* c, int size) override {
    const Queue& queue = queues_.front();
    if (!blas_) {
      cublasHandle_t made = nullptr;
      check_blas(cublasCreate(&made), "cublasCreate");
      blas_.reset(made);
      check_blas(cublasSetStream(made, queue.stream()), "cublasSetStream");
    }
    const std::size_t count = std::size_t{1} * size * size;
    float* const on_gpu = data_.get<float>(3 * count);
    queue.copy(on_gpu, a, count * sizeof(float));
    queue.copy(on_gpu + count, b, count * sizeof(float));
    const float one = 1;
    const float zero = 0;
    // cuBLAS is column-major, and the transpose of A B is B' A'.
    check_blas(cublasSgemm(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_N, size, size, size, &one,
                           on_gpu + count, size, on_gpu, size, &zero, on_gpu + 2 * count, size),
               "cublasSgemm");
    queue.copy(c, on_gpu + 2 * count, count * sizeof(float));
    queue.wait();
  }

  void copy_in(Bytes from) override {
    copier_.copy(copier_.scratch.get(from.size), from.data, from.size);
    copier_.wait();
  }

 private:
  /// Calls `work(queue, piece on the GPU, its outputs)`, and gives the outputs of all the pieces.
  template <class Output, class Work>
  std::span<const Output> in_pieces(View input, Memory memory, std::size_t outputs, Work work) {
    const Bytes bytes = input.bytes();
    const std::uint64_t step = memory == Memory::pinned ? piece_bytes : bytes.size;
    const std::uint64_t pieces = task_count(bytes.size, step);
    Output* const on_gpu = results_.get<Output>(pieces * outputs);
    Output* const on_host = landing_.get<Output>(pieces * outputs);
    for (std::uint64_t piece = 0; piece < pieces; ++piece) {
      Queue& queue = queues_[piece % queues_.size()];
      const Range part = items_of({piece, piece + 1}, step, bytes.size);
      const void* data = static_cast<const char*>(bytes.data) + part.begin;
      if (memory != Memory::device) {
        char* const copy = data_.get(bytes.size) + part.begin;
        queue.copy(copy, data, part.size());
        data = copy;
      }
      work(queue, View(data, part.size() / size_of(input.dtype), input.dtype, true),
           on_gpu + piece * outputs);
    }
    for (std::size_t other = 1; other < std::min(pieces, queues_.size()); ++other)
      queues_[other].wait();
    queues_[0].copy(on_host, on_gpu, pieces * outputs * sizeof(Output));
    queues_[0].wait();
    return {on_host, pieces * outputs};
  }

  std::array<Queue, 3> queues_;
  Queue copier_;
  Kept<false> data_;
  Kept<false> results_;
  Kept<true> landing_;
  std::unique_ptr<cublasContext, cublasStatus_t (*)(cublasHandle_t)> blas_{nullptr, cublasDestroy};
};

}  // namespace

std::unique_ptr<GpuPeers> make_gpu_peers() { return std::make_unique<CudaPeers>(); }

}  // namespace yoke::bench
