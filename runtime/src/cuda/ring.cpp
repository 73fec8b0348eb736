#include "cuda/ring.hpp"

#include <cuda.h>

#include "base/on_exit.hpp"
#include "cuda/driver.hpp"

namespace yoke::detail {
namespace {

struct Mapping {
  YOKE_DRIVER_FUNCTION(cuMemGetAllocationGranularity);
  YOKE_DRIVER_FUNCTION(cuMemAddressReserve);
  YOKE_DRIVER_FUNCTION(cuMemAddressFree);
  YOKE_DRIVER_FUNCTION(cuMemCreate);
  YOKE_DRIVER_FUNCTION(cuMemRelease);
  YOKE_DRIVER_FUNCTION(cuMemMap);
  YOKE_DRIVER_FUNCTION(cuMemUnmap);
  YOKE_DRIVER_FUNCTION(cuMemSetAccess);
};

class CudaRing final : public Ring {
 public:
  explicit CudaRing(const Mapping& driver) : driver_(driver) {}
  ~CudaRing() override {
    while (mapped_ != 0) driver_.cuMemUnmap(start_ + --mapped_ * size_, size_);
    if (start_ != 0) driver_.cuMemAddressFree(start_, 2 * size_);
  }

  bool map(int device, std::size_t least_bytes) {
    CUmemAllocationProp kind{};
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    kind.location.id = device;
    std::size_t page = 0;
    if (driver_.cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM) !=
        CUDA_SUCCESS)
      return false;
    size_ = round_up(least_bytes, page);
    CUmemGenericAllocationHandle memory = 0;
    if (driver_.cuMemCreate(&memory, size_, &kind, 0) != CUDA_SUCCESS) return false;
    const OnExit release([&] { driver_.cuMemRelease(memory); });  // Its mappings keep it.
    if (driver_.cuMemAddressReserve(&start_, 2 * size_, 0, 0, 0) != CUDA_SUCCESS) return false;
    for (; mapped_ < 2; ++mapped_) {
      if (driver_.cuMemMap(start_ + mapped_ * size_, size_, 0, memory, 0) != CUDA_SUCCESS)
        return false;
    }
    const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return driver_.cuMemSetAccess(start_, 2 * size_, &access, 1) == CUDA_SUCCESS;
  }

  [[nodiscard]] std::span<char> memory() const override {
    return {reinterpret_cast<char*>(start_), size_};  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  const Mapping& driver_;
  CUdeviceptr start_ = 0;
  std::size_t size_ = 0;
  unsigned mapped_ = 0;
};

}  // namespace

std::unique_ptr<Ring> try_make_cuda_ring(int device, std::size_t least_bytes) {
  static const Mapping driver;
  auto ring = std::make_unique<CudaRing>(driver);
  return ring->map(device, least_bytes) ? std::move(ring) : nullptr;
}

}  // namespace yoke::detail
