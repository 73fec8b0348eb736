// Each lease copies its rows of A in, multiplies, and copies its rows of C out, on its own stream.
// With several in flight, one's copies overlap another's product.
#include <algorithm>
#include <array>

#include "matmul/cublas.hpp"
#include "matmul/product.hpp"
#include "matmul/tiled_product.hpp"
#include "yoke/check_cuda.hpp"

namespace yoke {
namespace detail {
namespace {

using SlotHandles = std::array<Cublas, lease_slots>;

void enqueue_copy(void* to, const void* from, std::size_t bytes, Stream stream) {
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "cudaMemcpyAsync");
}

class LeaseProduct {
 public:
  LeaseProduct(const Product& product, GpuContext& gpu)
      : product_(product), b_(product.b.data), max_grid_(gpu.options().blocks) {
    if (is_float(product.c.dtype)) handles_ = &gpu.cached<SlotHandles>();
    if (!product.b.on_device && product.b.size != 0) {
      const Bytes b = product.b.bytes();
      b_ = gpu.upload(std::span(static_cast<const std::byte*>(b.data), b.size)).data();
    }
    const std::uint64_t tasks = task_count(product.shape.m, product.shape.task_size);
    const Operands largest = product.operands_of({0, std::min(gpu.max_lease(), tasks)});
    for (Scratch& scratch : scratch_) {
      if (!product.a.on_device && largest.k != 0) {
        scratch.a = gpu.allocate<std::byte>(largest.a_bytes()).data();
      }
      if (!product.c.on_device) scratch.c = gpu.allocate<std::byte>(largest.c_bytes()).data();
    }
  }

  void operator()(const Lease& lease) const {
    const Scratch& scratch = scratch_.at(lease.slot);
    const Operands given = product_.operands_of(lease.tasks);
    Operands on_gpu = given;
    on_gpu.b = b_;
    if (scratch.a != nullptr) {
      on_gpu.a = scratch.a;
      enqueue_copy(scratch.a, given.a, given.a_bytes(), lease.stream);
    }
    if (scratch.c != nullptr) on_gpu.c = scratch.c;
    multiply(on_gpu, lease);
    if (scratch.c != nullptr) enqueue_copy(given.c, scratch.c, given.c_bytes(), lease.stream);
  }

 private:
  /// One slot's room for its rows. Null for a matrix that needs no copy.
  struct Scratch {
    void* a = nullptr;
    void* c = nullptr;
  };

  void multiply(const Operands& operands, const Lease& lease) const {
    if (operands.k == 0) {
      check_cuda(cudaMemsetAsync(operands.c, 0, operands.c_bytes(), lease.stream),
                 "cudaMemsetAsync");
    } else if (is_float(operands.dtype)) {
      handles_->at(lease.slot).multiply(operands, lease.stream);
    } else {
      enqueue_tiled_product(operands, max_grid_, lease.stream);
    }
  }

  Product product_;
  const void* b_;
  unsigned max_grid_;
  std::array<Scratch, lease_slots> scratch_{};
  SlotHandles* handles_ = nullptr;
};

}  // namespace
}  // namespace detail

LeaseBody Matmul::gpu(GpuContext& gpu) const { return detail::LeaseProduct(*product_, gpu); }

}  // namespace yoke
