#include <algorithm>
#include <fstream>
#include <string>

#include "base/process.hpp"
#include "cuda/cuda_session.hpp"
#include "cuda/driver.hpp"

namespace yoke::detail {
namespace {

// Left for a kernel's own __shared__ variables, the task loop's among them.
constexpr std::size_t static_shared_bytes = 1024;
// Arrays leave one part in this many of a GPU's memory to transfers, kernels and the program.
constexpr std::size_t reserved_share = 16;

GpuInfo describe_device(int id) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw GpuError("there is no NVIDIA driver, or it is too old for this build's CUDA");
  }
  check_cuda(status, "cudaGetDeviceCount");
  if (id >= count) {
    throw GpuError("there is no CUDA device " + std::to_string(id) + "; this machine has " +
                   std::to_string(count));
  }
  cudaDeviceProp properties{};
  YOKE_CUDA_CALL(cudaGetDeviceProperties, &properties, id);
  int watchdog = 0;
  YOKE_CUDA_CALL(cudaDeviceGetAttribute, &watchdog, cudaDevAttrKernelExecTimeout, id);
  GpuInfo info{.name = static_cast<const char*>(properties.name),
               .id = id,
               .compute_capability = properties.major * 10 + properties.minor,
               .multiprocessors = static_cast<unsigned>(properties.multiProcessorCount),
               .memory_bytes = properties.totalGlobalMem,
               .shared_bytes = properties.sharedMemPerBlockOptin - static_shared_bytes,
               .copy_engines = static_cast<unsigned>(properties.asyncEngineCount),
               .host_native_atomics = properties.hostNativeAtomicSupported != 0,
               .watchdog = watchdog != 0};
  if (info.compute_capability < 75) throw GpuError(info.name + " is older than sm_75");
  if (properties.canUseHostPointerForRegisteredMem == 0) {
    throw GpuError(info.name + " cannot reach pinned memory by its host address");
  }
  return info;
}

bool host_can_write(Bytes bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(bytes.data);
  std::ifstream maps("/proc/self/maps");
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  for (std::string rest; std::getline((maps >> std::hex >> begin).ignore() >> end, rest);) {
    if (begin < first + bytes.size && first < end && rest.starts_with(" rw")) return true;
  }
  return !maps.eof();
}

std::optional<PinUse> register_host_memory(int id, Bytes bytes, PinUse use) {
  const DeviceScope scope(id);
  void* const data = const_cast<void*>(bytes.data);  // NOLINT(*-const-cast): CUDA's signature
  constexpr unsigned flags = cudaHostRegisterPortable | cudaHostRegisterMapped;
  const cudaError_t status = cudaHostRegister(data, bytes.size, flags);
  if (status == cudaSuccess) return PinUse::write;
  if (status == cudaErrorHostMemoryAlreadyRegistered) {
    cudaGetLastError();
    return std::nullopt;
  }
  // A file's mapping can be pinned only for reading. A plan does not say whether it writes its
  // `shared` memory, but none writes what the host cannot.
  const PinUse granted = host_can_write(bytes) ? PinUse::read : PinUse::write;
  if (use <= granted &&
      cudaHostRegister(data, bytes.size, flags | cudaHostRegisterReadOnly) == cudaSuccess) {
    cudaGetLastError();
    return granted;
  }
  const bool is_its_kind = status == cudaErrorInvalidValue || status == cudaErrorNotSupported ||
                           status == cudaErrorOperatingSystem;
  check_cuda(status, "cudaHostRegister of " + std::to_string(bytes.size) + " bytes" +
                         (is_its_kind ? ", which may be a file's mapping or managed memory," : ""));
  return granted;
}

void unregister_host_memory(int id, const void* data) noexcept {
  try {
    const DeviceScope scope(id);
    YOKE_CUDA_CALL(cudaHostUnregister, const_cast<void*>(data));  // NOLINT(*-const-cast)
  } catch (const GpuError&) {                                     // NOLINT(bugprone-empty-catch)
    // After a fault, or once CUDA has shut down, there is no registration left to undo.
  }
}

/// Pinning is a fact about the process, so all runtimes share one table. Its pins are portable:
/// they hold for every device, whichever made them.
std::shared_ptr<PinTable> process_pins(int id) {
  static const auto table = std::make_shared<PinTable>(PinTable::System{
      .pin = [id](Bytes bytes, PinUse use) { return register_host_memory(id, bytes, use); },
      .unpin = [id](const void* data) { unregister_host_memory(id, data); },
      .pinned_by_others = pinned_from});
  return table;
}

class CudaMemory final : public DeviceMemory {
 public:
  CudaMemory(int id, OwnedDeviceMemory memory) : id_(id), memory_(std::move(memory)) {}
  ~CudaMemory() override {
    const DeviceScope scope(id_, std::nothrow);
    memory_.reset();
  }

  [[nodiscard]] void* data() const override { return memory_.get(); }

  void copy(void* to, const void* from, std::size_t bytes) const override {
    const DeviceScope scope(id_);
    enqueue({to, from, bytes}, cudaStreamPerThread);
    YOKE_CUDA_CALL(cudaStreamSynchronize, cudaStreamPerThread);
  }

 private:
  int id_;
  OwnedDeviceMemory memory_;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const GpuInfo& info)
      : pins_(process_pins(info.id)), resources_(std::make_unique<CudaResources>(info)) {}
  ~CudaDevice() override {
    const DeviceScope scope(resources_->info.id, std::nothrow);
    resources_.reset();
  }

  [[nodiscard]] const GpuInfo& info() const override { return resources_->info; }
  PinTable& pins() override { return *pins_; }
  std::unique_ptr<DeviceMemory> try_allocate(std::size_t bytes) override {
    const DeviceScope scope(info().id);
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, std::max<std::size_t>(bytes, 1));
    if (!found_room(status, "cudaMalloc")) return nullptr;
    return std::make_unique<CudaMemory>(info().id, OwnedDeviceMemory(memory));
  }
  std::uint64_t spare_bytes() override {
    const DeviceScope scope(info().id);
    std::size_t free = 0;
    std::size_t total = 0;
    YOKE_CUDA_CALL(cudaMemGetInfo, &free, &total);
    return free - std::min(free, total / reserved_share);
  }
  bool owns(const void* device_memory) override {
    return device_holding(device_memory) == info().id;
  }
  std::shared_ptr<void> callers_work(const RunOptions& options, Memory memory) override {
    // On the feeder's thread, cudaStreamPerThread would name another stream.
    if (options.cuda_stream ? *options.cuda_stream != cudaStreamPerThread
                            : memory != Memory::device) {
      return nullptr;
    }
    const DeviceScope scope(info().id);
    OwnedEvent event = make_event(cudaEventDisableTiming);
    YOKE_CUDA_CALL(cudaEventRecord, event.get(), options.cuda_stream.value_or(cudaStreamLegacy));
    return {event.release(), [id = info().id](void* handle) {
              const DeviceScope current(id, std::nothrow);
              cudaEventDestroy(static_cast<cudaEvent_t>(handle));
            }};
  }
  std::unique_ptr<Session> open(const SessionSetup& setup) override {
    return open_cuda_session(*resources_, setup);
  }
  bool healthy() override {
    const DeviceScope scope(info().id, std::nothrow);
    return cudaStreamSynchronize(resources_->slots[0].stream.get()) == cudaSuccess;
  }

 private:
  std::shared_ptr<PinTable> pins_;
  std::unique_ptr<CudaResources> resources_;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(int id) {
  static const Origin first_start;
  if (first_start.inherited()) {
    throw GpuError(
        "CUDA does not work in a process that was forked after it had started; use exec");
  }
  const GpuInfo info = describe_device(id);
  const DeviceScope scope(id);
  return std::make_unique<CudaDevice>(info);
}

}  // namespace yoke::detail
