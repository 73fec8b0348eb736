#include "cuda/cuda_session.hpp"

#include <algorithm>
#include <string>

#include "cuda/driver.hpp"
#include "cuda/ring.hpp"

namespace yoke::detail {
namespace {

bool has_passed(cudaEvent_t event, const char* what) {
  const cudaError_t status = cudaEventQuery(event);
  if (status == cudaErrorNotReady) return false;
  if (status != cudaSuccess) {
    check_cuda(status, std::string(what) + ", as reported by cudaEventQuery,");
  }
  return true;
}

class CudaSession final : public Session, GpuContext {
 public:
  CudaSession(CudaResources& resources, const SessionSetup& setup)
      : scope_(resources.info.id),
        resources_(resources),
        setup_(setup),
        timed_(!setup.options.observers.empty()),
        workspace_(resources, setup_),
        body_(setup.job.gpu_body(*this)) {
    if (Kernel* kernel = std::get_if<Kernel>(&body_)) prepare(*kernel);
    workspace_.make_room_for_results();
    if (timed_) YOKE_CUDA_CALL(cudaEventRecord, resources_.timed_set_up.get(), stream());
  }

  [[nodiscard]] unsigned blocks() const override {
    const Kernel* kernel = std::get_if<Kernel>(&body_);
    return kernel != nullptr ? kernel->shape.blocks : 0;
  }

  void* try_allocate(std::size_t bytes) override {
    uploads_ = true;
    return workspace_.try_allocate(bytes, workspace_.upload_stream());
  }
  std::span<char> try_allocate_ring(std::size_t least_bytes) override {
    std::unique_ptr<Ring> ring = try_make_cuda_ring(info().id, least_bytes);
    while (!ring && setup_.make_room()) ring = try_make_cuda_ring(info().id, least_bytes);
    return ring ? rings_.emplace_back(std::move(ring))->memory() : std::span<char>();
  }
  void copy_in(const Copy& copy) override {
    uploads_ = true;
    enqueue(copy, workspace_.upload_stream());
  }
  bool copied_in(unsigned index) override {
    return has_passed(resources_.slots.at(index).copied_in.get(), "a copy");
  }
  void copy_out(unsigned index, const Copy& copy) override {
    cudaStream_t queue = workspace_.stream(index);
    enqueue(copy, queue);
    YOKE_CUDA_CALL(cudaEventRecord, resources_.slots.at(index).copied_out.get(), queue);
  }
  bool copied_out(unsigned index) override {
    return has_passed(resources_.slots.at(index).copied_out.get(), "a copy");
  }

  void launch(unsigned index, LaunchArgs args) override {
    const CudaResources::Slot& slot = resources_.slots.at(index);
    cudaStream_t queue = workspace_.stream(index);
    // The first launch is in slot 0. If it is the only one, no other stream waits for the set-up.
    if (!used_[0] && !args.resident && args.lease.size() != setup_.plan.tasks) {
      YOKE_CUDA_CALL(cudaEventRecord, resources_.set_up.get(), stream());
    }
    if (!std::exchange(used_.at(index), true) && queue != stream()) {
      YOKE_CUDA_CALL(cudaStreamWaitEvent, queue, resources_.set_up.get(), 0);
    }
    if (uploads_) {
      YOKE_CUDA_CALL(cudaEventRecord, slot.copied_in.get(), workspace_.upload_stream());
      YOKE_CUDA_CALL(cudaStreamWaitEvent, queue, slot.copied_in.get(), 0);
    }
    if (const auto* before = std::exchange(latest_, &slot); before && setup_.job.slide())
      YOKE_CUDA_CALL(cudaStreamWaitEvent, queue, end_of(*before), 0);
    if (timed_) YOKE_CUDA_CALL(cudaEventRecord, slot.timed_begin.get(), queue);
    if (Kernel* kernel = std::get_if<Kernel>(&body_)) {
      launch_task_loop(*kernel, index, args);
    } else {
      const Plan& plan = setup_.plan;
      const std::uint64_t input_bytes =
          items_of(args.lease, plan.task_bytes, plan.input.size).size();
      std::get<LeaseBody>(body_)({args.lease,
                                  {args.input, input_bytes, plan.input.on_device},
                                  index,
                                  queue,
                                  std::to_array(args.uses)});
    }
    YOKE_CUDA_CALL(cudaEventRecord, end_of(slot), queue);
  }

  bool ended(unsigned index) override {
    const CudaResources::Slot& slot = resources_.slots.at(index);
    if (!has_passed(end_of(slot), "a kernel")) return false;
    if (timed_) count_busy_time(slot);
    return true;
  }

  void close() override {
    for (unsigned index = 1; index < lease_slots; ++index) {
      if (!used_.at(index) || workspace_.stream(index) == stream()) continue;
      YOKE_CUDA_CALL(cudaStreamWaitEvent, stream(), end_of(resources_.slots.at(index)), 0);
    }
    workspace_.send_results();
  }

  GpuResults collect_results() override {
    GpuResults results{.kernel_seconds = busy_ms_ * 1e-3,
                       .merges = workspace_.receive_results(used_[0])};
    if (setup_.plan.in_place) {
      const void* const waited = workspace_.copy_of({&counters_->wait_ns.word, sizeof(Word), true});
      results.wait_seconds = static_cast<double>(*static_cast<const Word*>(waited)) * 1e-9;
    }
    if (drawn_ == &resources_.counters.drawn) resources_.counters.are_known = true;
    return results;
  }

  [[nodiscard]] const GpuInfo& info() const override { return resources_.info; }
  [[nodiscard]] const RunOptions& options() const override { return setup_.options; }
  [[nodiscard]] std::uint64_t max_lease() const override { return setup_.max_lease; }
  [[nodiscard]] Stream stream() const override { return workspace_.stream(); }

 private:
  void prepare(Kernel& kernel) {
    KernelShape& shape = kernel.shape;
    if (options().block_threads != 0) shape.block_threads = options().block_threads;
    if (options().blocks != 0) shape.blocks = options().blocks;
    reserve_shared_memory(kernel);
    if (shape.blocks == 0) {
      int& per_multiprocessor =
          resources_.occupancy[{kernel.code.handle, shape.block_threads, shape.shared_bytes}];
      if (per_multiprocessor == 0) {
        YOKE_CUDA_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &per_multiprocessor,
                       kernel.code.handle, static_cast<int>(shape.block_threads),
                       shape.shared_bytes);
      }
      shape.blocks =
          std::min(setup_.useful_blocks, std::max(per_multiprocessor, 1) * info().multiprocessors);
    }
    shape.blocks = static_cast<unsigned>(std::min<std::uint64_t>(shape.blocks, setup_.plan.tasks));
    if (setup_.launch != Launch::resident && !setup_.plan.in_place) {
      counters_ = resources_.counters.begin(stream());
      drawn_ = &resources_.counters.drawn;
      return;
    }
    counters_ = zeroed<LoopCounters>(1).data();
    if (!setup_.plan.in_place) return;
    if (setup_.memory == Memory::device) device_flags_ = zeroed<Word>(setup_.plan.tasks).data();
    workspace_.collect({&counters_->wait_ns.word, sizeof(Word), true}, [](const void*) {});
  }

  void reserve_shared_memory(const Kernel& kernel) const {
    const std::size_t wanted = kernel.shape.shared_bytes;
    if (wanted > info().shared_bytes) {
      throw Unsupported(setup_.plan.name + " needs " + std::to_string(wanted) +
                        " bytes of shared memory for a task, but a block of this GPU has " +
                        std::to_string(info().shared_bytes) + "; use a smaller task size");
    }
    if (wanted == 0) return;
    cudaFuncAttributes attributes{};
    YOKE_CUDA_CALL(cudaFuncGetAttributes, &attributes, kernel.code.handle);
    if (wanted <= static_cast<std::size_t>(attributes.maxDynamicSharedSizeBytes)) return;
    // All that there is: the setting is process-wide, and another run may need more than this one.
    int most = 0;
    YOKE_CUDA_CALL(cudaDeviceGetAttribute, &most, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                   info().id);
    YOKE_CUDA_CALL(cudaFuncSetAttribute, kernel.code.handle,
                   cudaFuncAttributeMaxDynamicSharedMemorySize,
                   most - static_cast<int>(attributes.sharedSizeBytes));
  }

  void launch_task_loop(Kernel& kernel, unsigned index, LaunchArgs args) {
    unsigned grid = kernel.shape.blocks;
    if (!args.resident)
      grid = static_cast<unsigned>(std::min<std::uint64_t>(grid, args.lease.size()));
    args.tickets = &counters_->tickets.at(index).word;
    args.served = &counters_->served.word;
    args.wait_ns = &counters_->wait_ns.word;
    if (device_flags_ != nullptr) args.flags = device_flags_;
    // Each block draws one ticket past the lease, so the counter needs no reset between launches.
    args.first_ticket = drawn_->at(index);
    drawn_->at(index) += args.lease.size() + grid;
    std::array<void*, 2> arguments{&args, kernel.code.body.data()};
    launch_kernel(kernel.code.handle, {grid, kernel.shape.block_threads, kernel.shape.shared_bytes},
                  arguments.data(), workspace_.stream(index));
  }

  [[nodiscard]] cudaEvent_t end_of(const CudaResources::Slot& slot) const {
    return (timed_ ? slot.timed_end : slot.ended).get();
  }

  // Launches overlap, so this adds only the part that the ones before did not cover.
  void count_busy_time(const CudaResources::Slot& slot) {
    float begin = 0;
    float end = 0;
    YOKE_CUDA_CALL(cudaEventElapsedTime, &begin, resources_.timed_set_up.get(),
                   slot.timed_begin.get());
    YOKE_CUDA_CALL(cudaEventElapsedTime, &end, resources_.timed_set_up.get(), slot.timed_end.get());
    busy_ms_ += std::max(0.0F, end - std::max(begin, covered_ms_));
    covered_ms_ = std::max(covered_ms_, end);
  }

  void* allocate_bytes(std::size_t size, bool zero) override {
    return workspace_.allocate(size, zero);
  }
  void upload_bytes(void* to, Bytes from) override {
    if (from.size == 0) return;
    enqueue({to, from.data, from.size}, stream());
  }
  void collect_bytes(Bytes from, std::function<void(const void*)> merge) override {
    workspace_.collect(from, std::move(merge));
  }
  std::shared_ptr<void>& cache_entry(std::type_index type) override {
    return resources_.cache[type];
  }

  DeviceScope scope_;
  CudaResources& resources_;
  SessionSetup setup_;
  bool timed_;
  std::vector<std::unique_ptr<Ring>> rings_;  // Before the workspace, which drains the streams.
  Workspace workspace_;
  GpuBody body_;                                 // After all that the workload's gpu() can reach.
  const CudaResources::Slot* latest_ = nullptr;  ///< That of the last launch.
  LoopCounters* counters_ = nullptr;
  Word* device_flags_ = nullptr;
  bool uploads_ = false;  ///< Whether anything has been put on the upload stream.
  std::array<bool, lease_slots> used_{};
  std::array<std::uint64_t, lease_slots> own_drawn_{};
  std::array<std::uint64_t, lease_slots>* drawn_ = &own_drawn_;  ///< From the counters in use.
  double busy_ms_ = 0;
  float covered_ms_ = 0;
};

}  // namespace

FullGrid full_grid(GpuContext& gpu, void* kernel, std::size_t shared_bytes) {
  FullGrid& grid =
      gpu.cached<std::map<std::pair<void*, std::size_t>, FullGrid>>()[{kernel, shared_bytes}];
  if (grid.threads != 0) return grid;
  cudaFuncAttributes attributes{};
  YOKE_CUDA_CALL(cudaFuncGetAttributes, &attributes, kernel);
  for (int threads = attributes.maxThreadsPerBlock; threads >= 32; threads -= 32) {
    int blocks = 0;
    YOKE_CUDA_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, kernel, threads,
                   shared_bytes);
    blocks *= static_cast<int>(gpu.info().multiprocessors);
    if (threads == static_cast<int>(KernelShape().block_threads)) grid.usual_blocks = blocks;
    if (blocks * threads > grid.blocks * grid.threads) grid = {blocks, threads, grid.usual_blocks};
  }
  return grid;
}

void launch_kernel(void* kernel, KernelShape shape, void** arguments, Stream stream) {
  YOKE_CUDA_CALL(cudaLaunchKernel, kernel, dim3(shape.blocks), dim3(shape.block_threads), arguments,
                 shape.shared_bytes, stream);
}

std::unique_ptr<Session> open_cuda_session(CudaResources& resources, const SessionSetup& setup) {
  return std::make_unique<CudaSession>(resources, setup);
}

}  // namespace yoke::detail
