#include "cuda/workspace.hpp"

#include <algorithm>

namespace yoke::detail {
namespace {
// Scratch memory that the pool keeps between runs. More saves large jobs an allocation; less
// leaves more to the rest of the program.
constexpr std::uint64_t kept_scratch_bytes = 512 << 20;
constexpr std::uint64_t first_scratch_bytes = 128 << 20;
// The result buffer copies this much to the host sooner than the pool allocates and frees it.
constexpr std::size_t small_bytes = 16 << 10;

std::optional<cudaStream_t> callers_stream(const SessionSetup& setup) {
  return setup.after != nullptr ? std::nullopt : setup.options.cuda_stream;
}

/// A pool takes all the GPU's free memory before it refuses a request, and other programs'
/// allocations fail meanwhile. To look first is too slow for a small request.
bool may_fit(std::size_t size, cudaMemPool_t pool) {
  if (size <= kept_scratch_bytes) return true;
  std::size_t free = 0;
  std::size_t total = 0;
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  YOKE_CUDA_CALL(cudaMemGetInfo, &free, &total);
  YOKE_CUDA_CALL(cudaMemPoolGetAttribute, pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
  YOKE_CUDA_CALL(cudaMemPoolGetAttribute, pool, cudaMemPoolAttrUsedMemCurrent, &used);
  return size <= free + reserved - used;
}
}  // namespace

CudaResources::CudaResources(GpuInfo device_info) : info(std::move(device_info)) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, info.id};
  cudaMemPool_t created = nullptr;
  YOKE_CUDA_CALL(cudaMemPoolCreate, &created, &properties);
  pool.reset(created);
  std::uint64_t threshold = kept_scratch_bytes;
  YOKE_CUDA_CALL(cudaMemPoolSetAttribute, created, cudaMemPoolAttrReleaseThreshold, &threshold);

  // A pool's first allocation takes milliseconds, which would keep the GPU out of its first run.
  void* memory = nullptr;
  cudaStream_t stream = slots[0].stream.get();
  if (cudaMallocFromPoolAsync(&memory, first_scratch_bytes, created, stream) == cudaSuccess) {
    YOKE_CUDA_CALL(cudaFreeAsync, memory, stream);
  }
  cudaGetLastError();
}

Workspace::Workspace(CudaResources& resources, const SessionSetup& setup)
    : resources_(resources),
      upload_stream_(callers_stream(setup).value_or(resources.uploads.get())),
      setup_(setup) {
  for (unsigned slot = 0; slot < lease_slots; ++slot) {
    streams_.at(slot) = callers_stream(setup).value_or(
        resources.slots.at(setup.plan.in_place ? 0 : slot).stream.get());
  }
  // The other slots wait for the set-up on the first.
  for (cudaStream_t first : {stream(), upload_stream_}) {
    if (setup.after == nullptr) break;
    YOKE_CUDA_CALL(cudaStreamWaitEvent, first, static_cast<cudaEvent_t>(setup.after), 0);
  }
  resources.results.begin(stream());
}

Workspace::~Workspace() {
  if (!drained_) {
    cudaStreamSynchronize(upload_stream_);
    std::ranges::for_each(streams_, cudaStreamSynchronize);
  }
  for (void* memory : allocations_) cudaFreeAsync(memory, resources_.slots[0].stream.get());
  cudaGetLastError();
}

void* Workspace::allocate(std::size_t size, bool zero) {
  if (size == 0) return nullptr;
  if (void* const memory = zero || size <= small_bytes ? resources_.results.take(size) : nullptr)
    return memory;
  void* const memory = try_allocate(size, stream());
  if (memory == nullptr) check_cuda(cudaErrorMemoryAllocation, "cudaMallocFromPoolAsync");
  if (zero) YOKE_CUDA_CALL(cudaMemsetAsync, memory, 0, size, stream());
  return memory;
}

void* Workspace::try_allocate(std::size_t size, cudaStream_t stream) {
  allocations_.reserve(allocations_.size() + 1);
  cudaMemPool_t pool = resources_.pool.get();
  void* memory = nullptr;
  while (!may_fit(size, pool) || !found_room(cudaMallocFromPoolAsync(&memory, size, pool, stream),
                                             "cudaMallocFromPoolAsync")) {
    if (size > resources_.info.memory_bytes || !setup_.make_room()) return nullptr;
  }
  allocations_.push_back(memory);
  return memory;
}

void Workspace::collect(Bytes from, std::function<void(const void*)> merge) {
  results_.push_back({from, std::move(merge)});
}

void Workspace::make_room_for_results() {
  std::size_t size = resources_.results.used();
  for (Result& result : results_) {
    const std::optional<std::size_t> offset = resources_.results.offset_of(result.on_gpu);
    result.offset = offset.value_or(size);
    if (!offset) size += round_up(result.on_gpu.size, ResultBuffer::alignment);
  }
  if (size != 0) on_host_ = setup_.borrow_pinned(size);
}

void Workspace::send_results() {
  resources_.results.send(on_host_.get(), stream());
  for (const auto& [from, merge, offset] : results_) {
    if (from.size == 0 || resources_.results.offset_of(from)) continue;
    YOKE_CUDA_CALL(cudaMemcpyAsync, static_cast<char*>(on_host_.get()) + offset, from.data,
                   from.size, cudaMemcpyDeviceToHost, stream());
  }
}

std::vector<std::function<void()>> Workspace::receive_results(bool launched) {
  if (on_host_ || !launched) YOKE_CUDA_CALL(cudaStreamSynchronize, stream());
  resources_.results.end();
  std::vector<std::function<void()>> merges;
  merges.reserve(results_.size());
  for (Result& result : results_) {
    merges.emplace_back([copy = on_host_, offset = result.offset, merge = std::move(result.merge)] {
      merge(static_cast<const char*>(copy.get()) + offset);
    });
  }
  drained_ = true;
  return merges;
}

const void* Workspace::copy_of(Bytes on_gpu) const {
  const auto result =
      std::ranges::find(results_, on_gpu.data, [](const Result& each) { return each.on_gpu.data; });
  return static_cast<const char*>(on_host_.get()) + result->offset;
}

}  // namespace yoke::detail
