#include "cuda/driver.hpp"

#include <cuda.h>

#include <algorithm>
#include <array>

#include "cuda/handles.hpp"

namespace yoke::detail {
namespace {

struct Contexts {
  decltype(&cuCtxGetCurrent) get = nullptr;
  decltype(&cuCtxSetCurrent) set = nullptr;
};

const Contexts& contexts() noexcept {
  static const Contexts found = []() -> Contexts {
    try {
      return {driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent"),
              driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent")};
    } catch (const GpuError&) {
      return {};  // Then cudaSetDevice fails too.
    }
  }();
  return found;
}

struct PointerAttributes {
  unsigned type = 0;  ///< A CUmemorytype, or 0 for memory that CUDA does not know.
  int device = -1;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  unsigned managed = 0;
};

PointerAttributes facts_about(const void* address) {
  static auto* const query =
      driver_function<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
  PointerAttributes facts;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                        CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, attributes.size()> values{&facts.type, &facts.device, &facts.start, &facts.size,
                                              &facts.managed};
  const CUresult status = query(static_cast<unsigned>(attributes.size()), attributes.data(),
                                values.data(), reinterpret_cast<CUdeviceptr>(address));
  return status == CUDA_SUCCESS && facts.managed == 0 ? facts : PointerAttributes{};
}

}  // namespace

void* driver_entry(const char* name) {
  void* function = nullptr;
  YOKE_CUDA_CALL(cudaGetDriverEntryPointByVersion, name, &function, 12000, cudaEnableDefault,
                 nullptr);
  if (function == nullptr) throw GpuError(std::string("the CUDA driver has no ") + name);
  return function;
}

std::uint64_t pinned_from(const void* address) {
  const PointerAttributes facts = facts_about(address);
  const auto at = reinterpret_cast<CUdeviceptr>(address);
  const bool inside = facts.start <= at && at < facts.start + facts.size;
  return facts.type == CU_MEMORYTYPE_HOST && inside ? facts.start + facts.size - at : 0;
}

// CUDA refuses a copy that starts in a pinned allocation and runs past its end.
void enqueue(Copy copy, Stream stream) {
  const cudaError_t status =
      cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDefault, stream);
  const std::uint64_t first =
      status == cudaErrorInvalidValue ? std::max(pinned_from(copy.to), pinned_from(copy.from)) : 0;
  if (first == 0 || first >= copy.bytes) return check_cuda(status, "cudaMemcpyAsync");
  cudaGetLastError();
  enqueue({copy.to, copy.from, first}, stream);
  enqueue({static_cast<char*>(copy.to) + first, static_cast<const char*>(copy.from) + first,
           copy.bytes - first},
          stream);
}

std::optional<int> device_holding(const void* address) {
  const PointerAttributes facts = facts_about(address);
  return facts.type == CU_MEMORYTYPE_DEVICE ? std::optional(facts.device) : std::nullopt;
}

DeviceScope::DeviceScope(int id) : DeviceScope(id, std::nothrow) {
  check_cuda(status_, "cudaSetDevice");
}

DeviceScope::DeviceScope(int id, std::nothrow_t /*quietly*/) noexcept {
  CUcontext context = nullptr;
  if (contexts().get != nullptr) contexts().get(&context);
  previous_ = context;
  status_ = cudaSetDevice(id);
}

DeviceScope::~DeviceScope() {
  if (contexts().set != nullptr) contexts().set(static_cast<CUcontext>(previous_));
}

}  // namespace yoke::detail
