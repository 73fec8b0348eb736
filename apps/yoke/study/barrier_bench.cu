#include "study/barrier_bench.hpp"

#include <algorithm>
#include <string>

#include "study/barrier_kernels.cuh"
#include "yoke/buffer.hpp"
#include "yoke/detail/cuda_handles.hpp"

namespace yoke::study {
namespace {

/// More rounds between two events dilute the events' own cost, and make the study longer.
constexpr unsigned rounds_per_batch = 16;

struct SumBatch {
  SumState states[rounds_per_batch];
  unsigned gave_up;
};

auto* kernel_for(GridSync sync) {
  constexpr std::array kernels{grid_sum<GridSync::second_launch>, grid_sum<GridSync::last_block>,
                               grid_sum<GridSync::cooperative>, grid_sum<GridSync::spin>,
                               grid_sum<GridSync::lock>};
  return kernels.at(static_cast<std::size_t>(sync));
}

unsigned resident_blocks(GridSync sync, unsigned threads, const GpuInfo& gpu) {
  int each = 0;
  YOKE_CUDA_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &each, kernel_for(sync),
                 static_cast<int>(threads), 0);
  return static_cast<unsigned>(each) * gpu.multiprocessors;
}

class CudaBarrierBench final : public BarrierBench {
 public:
  CudaBarrierBench(Runtime& runtime, const GpuInfo& gpu, unsigned threads)
      : threads_(threads),
        limit_(std::min(resident_blocks(GridSync::cooperative, threads, gpu),
                        resident_blocks(GridSync::spin, threads, gpu))),
        batch_(runtime, 1),
        block_totals_(runtime, limit_) {}

  unsigned resident_limit() const override { return limit_; }

  double time(GridSync sync, unsigned blocks) override {
    if (blocks > limit_) {
      throw InvalidArgument("a grid of " + std::to_string(blocks) + " blocks of " +
                            std::to_string(threads_) +
                            " threads cannot be resident: the limit is " + std::to_string(limit_));
    }
    const std::uint64_t first_weight = next_weight_;
    next_weight_ += rounds_per_batch;
    SumBatch* const batch = batch_.data();
    YOKE_CUDA_CALL(cudaMemsetAsync, batch, 0, sizeof(SumBatch), stream_.get());
    YOKE_CUDA_CALL(cudaEventRecord, begin_.get(), stream_.get());
    for (unsigned i = 0; i < rounds_per_batch; ++i) {
      launch(sync, blocks,
             {first_weight + i, &batch->states[i], block_totals_.data(), &batch->gave_up});
    }
    YOKE_CUDA_CALL(cudaEventRecord, end_.get(), stream_.get());
    YOKE_CUDA_CALL(cudaEventSynchronize, end_.get());
    verify(sync, blocks, first_weight);
    float milliseconds = 0;
    YOKE_CUDA_CALL(cudaEventElapsedTime, &milliseconds, begin_.get(), end_.get());
    return milliseconds / 1e3 / rounds_per_batch;
  }

 private:
  void launch(GridSync sync, unsigned blocks, GridSum round) {
    void* arguments[] = {&round};
    if (sync == GridSync::cooperative) {
      YOKE_CUDA_CALL(cudaLaunchCooperativeKernel, kernel_for(sync), blocks, threads_, arguments, 0,
                     stream_.get());
      return;
    }
    YOKE_CUDA_CALL(cudaLaunchKernel, kernel_for(sync), blocks, threads_, arguments, 0,
                   stream_.get());
    if (sync != GridSync::second_launch) return;
    finish_sum<<<1, threads_, 0, stream_.get()>>>(round, blocks);
    check_cuda(cudaGetLastError(), "the second launch");
  }

  void verify(GridSync sync, unsigned blocks, std::uint64_t weight) const {
    SumBatch batch{};
    batch_.download({&batch, 1});
    const std::string which =
        std::string(name(sync)) + " with " + std::to_string(blocks) + " blocks";
    if (batch.gave_up != 0) throw GpuError(which + " gave up waiting; is the GPU shared?");
    const std::uint64_t threads = std::uint64_t{blocks} * threads_;
    for (const SumState& state : batch.states) {
      const std::uint64_t expected = threads * (threads + 1) / 2 * weight++;
      if (state.total == expected) continue;
      throw GpuError(which + " gave " + std::to_string(state.total) + ", not " +
                     std::to_string(expected));
    }
  }

  unsigned threads_;
  unsigned limit_;
  DeviceBuffer<SumBatch> batch_;
  DeviceBuffer<std::uint64_t> block_totals_;
  detail::OwnedStream stream_ = detail::make_stream();
  detail::OwnedEvent begin_ = detail::make_event(cudaEventDefault);
  detail::OwnedEvent end_ = detail::make_event(cudaEventDefault);
  std::uint64_t next_weight_ = 1;
};

}  // namespace

std::unique_ptr<BarrierBench> make_barrier_bench(Runtime& runtime, unsigned block_threads) {
  if (block_threads == 0 || block_threads % warp_threads != 0 || block_threads > 1024) {
    throw InvalidArgument("a block's threads must be a multiple of 32, up to 1024");
  }
  const GpuInfo gpu = runtime.gpus().at(0);
  YOKE_CUDA_CALL(cudaSetDevice, gpu.id);
  return std::make_unique<CudaBarrierBench>(runtime, gpu, block_threads);
}

}  // namespace yoke::study
