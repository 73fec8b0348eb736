#include "cuda/driver.hpp"

#include <cuda.h>

#include <array>

#include "cuda/handles.hpp"

namespace yoke::detail {
namespace {

template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  YOKE_CUDA_CALL(cudaGetDriverEntryPointByVersion, name, &function, 12000, cudaEnableDefault,
                 nullptr);
  if (function == nullptr) throw GpuError(std::string("the CUDA driver has no ") + name);
  return reinterpret_cast<Function*>(function);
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

bool driver_has_pinned(Bytes bytes) {
  const PointerAttributes facts = facts_about(bytes.data);
  const auto begin = reinterpret_cast<CUdeviceptr>(bytes.data);
  return facts.type == CU_MEMORYTYPE_HOST && begin >= facts.start &&
         begin + bytes.size <= facts.start + facts.size;
}

std::optional<int> device_holding(const void* address) {
  const PointerAttributes facts = facts_about(address);
  return facts.type == CU_MEMORYTYPE_DEVICE ? std::optional(facts.device) : std::nullopt;
}

bool thread_has_context() {
  static auto* const query = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  CUcontext context = nullptr;
  return query(&context) == CUDA_SUCCESS && context != nullptr;
}

// Going "back" on a thread that had no context would create one on device 0.
DeviceScope::DeviceScope(int id) {
  int current = -1;
  if (thread_has_context()) YOKE_CUDA_CALL(cudaGetDevice, &current);
  if (current == id) return;
  YOKE_CUDA_CALL(cudaSetDevice, id);
  previous_ = current;
}

DeviceScope::~DeviceScope() {
  if (previous_ >= 0) cudaSetDevice(previous_);
}

}  // namespace yoke::detail
