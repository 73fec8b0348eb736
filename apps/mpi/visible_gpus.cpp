#include <cuda_runtime_api.h>

#include "mpi/resources.hpp"

namespace yoke::mpi {

// A failure is left for the runtime to meet and explain.
std::vector<std::string> visible_gpus() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return {};
  std::vector<std::string> names(count);
  for (int id = 0; id < count; ++id) {
    cudaDeviceProp properties{};
    if (cudaGetDeviceProperties(&properties, id) == cudaSuccess) names[id] = pack(properties.uuid);
  }
  return names;
}

}  // namespace yoke::mpi
