#include "device/gpu_set.hpp"

#include <spdlog/logger.h>

#include <algorithm>

namespace yoke::detail {

GpuSet::GpuSet(const RuntimeOptions& options) : options_(options) {
  const std::vector<EmulatedGpu>& emulated = options.devices.emulated_gpus;
  if (emulated.empty()) {
    for (const int id : options.devices.cuda_ids.value_or(std::vector{0})) {
      gpus_.emplace_back(size(), [id] { return open_cuda_device(id); });
    }
    return;
  }
  const std::shared_ptr<PinTable> table = make_emulated_pins(emulated.front());
  for (const EmulatedGpu& each : emulated) {
    Gpu& gpu =
        gpus_.emplace_back(size(), [&each, table] { return open_emulated_device(each, table); });
    if (each.start_delay.count() == 0) gpu.await_start();
  }
}

void GpuSet::start() {
  for (Gpu& gpu : gpus_) gpu.start();
}

std::vector<Gpu*> GpuSet::await_working() {
  const auto& ids = options_.devices.cuda_ids;
  for (Gpu& gpu : gpus_) {
    if (gpu.await_start() || !ids || warned_.exchange(true)) continue;
    options_.logger->warn("CUDA device {} cannot be used: {}", ids->at(gpu.index()),
                          gpu.why_broken());
  }
  return working();
}

std::string GpuSet::why_none_works() {
  if (gpus_.empty()) return "the runtime was asked to use none";
  return await_working().empty() ? gpus_.front().why_broken() : "";
}

std::vector<Gpu*> GpuSet::working() {
  std::vector<Gpu*> found = not_broken();
  std::erase_if(found, [](Gpu* gpu) { return !gpu->working(); });
  return found;
}

std::vector<Gpu*> GpuSet::not_broken() {
  std::vector<Gpu*> found;
  for (Gpu& gpu : gpus_) {
    if (!gpu.broken()) found.push_back(&gpu);
  }
  return found;
}

PinTable* GpuSet::pins() {
  const auto gpu = std::ranges::find_if(gpus_, &Gpu::working);
  return gpu != gpus_.end() ? &gpu->device().pins() : nullptr;
}

}  // namespace yoke::detail
