// The host takes longer to launch a short kernel than the GPU takes to run it. It is several times
// quicker to give each node of a graph a new kernel and arguments, and to launch the graph.
#include <array>

#include "cuda/handles.hpp"
#include "device/device.hpp"

namespace yoke::detail {
namespace {

/// Most solvers' steps have a number of loops that divides this, so a node keeps its kernel.
constexpr std::size_t batch_kernels = 60;
/// Fewer do not repay making the graph.
constexpr std::size_t least_batched_kernels = 8 * batch_kernels;

class LaunchBatches {
 public:
  explicit LaunchBatches(std::size_t kernels) : singly_(kernels % batch_kernels) {
    cudaGraph_t graph = nullptr;
    YOKE_CUDA_CALL(cudaGraphCreate, &graph, 0);
    graph_.reset(graph);
  }

  void launch(void* kernel, KernelShape shape, void** arguments, Stream stream) {
    if (singly_ != 0) {
      --singly_;
      return launch_kernel(kernel, shape, arguments, stream);
    }
    const cudaKernelNodeParams call{kernel,
                                    dim3(shape.blocks),
                                    dim3(shape.block_threads),
                                    static_cast<unsigned>(shape.shared_bytes),
                                    arguments,
                                    nullptr};
    cudaGraphNode_t* const node = &nodes_.at(next_);
    if (runnable_) {
      // Launches that are already in the stream keep the arguments that they had.
      YOKE_CUDA_CALL(cudaGraphExecKernelNodeSetParams, runnable_.get(), *node, &call);
    } else {
      const std::size_t before = next_ != 0 ? 1 : 0;
      YOKE_CUDA_CALL(cudaGraphAddKernelNode, node, graph_.get(), node - before, before, &call);
    }
    if (++next_ != batch_kernels) return;
    next_ = 0;
    if (!runnable_) {
      cudaGraphExec_t made = nullptr;
      YOKE_CUDA_CALL(cudaGraphInstantiate, &made, graph_.get(), 0);
      runnable_.reset(made);
    }
    YOKE_CUDA_CALL(cudaGraphLaunch, runnable_.get(), stream);
  }

 private:
  std::size_t singly_;  ///< Those that would be left over go first.
  std::size_t next_ = 0;
  std::array<cudaGraphNode_t, batch_kernels> nodes_{};
  CudaOwner<cudaGraph_t, cudaGraphDestroy> graph_;
  CudaOwner<cudaGraphExec_t, cudaGraphExecDestroy> runnable_;  ///< CUDA frees it once it has run.
};

}  // namespace

LaunchKernel launch_in_batches(std::size_t kernels) {
  if (kernels < least_batched_kernels) return launch_kernel;
  return std::bind_front(&LaunchBatches::launch, std::make_shared<LaunchBatches>(kernels));
}

}  // namespace yoke::detail
