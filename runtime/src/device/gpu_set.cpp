#include "device/gpu_set.hpp"

#include <spdlog/logger.h>

#include <algorithm>
#include <cstdlib>

namespace yoke::detail {
namespace {

std::unique_ptr<Device> open_or_warn(int id, const RuntimeOptions& options) {
  try {
    return open_cuda_device(id);
  } catch (const Error& error) {
    const char* const visible =
        std::getenv("CUDA_VISIBLE_DEVICES");  // NOLINT(concurrency-mt-unsafe)
    if (options.devices.cuda_ids || gpu_is_on_offer("/", visible)) {
      options.logger->warn("CUDA device {} cannot be used: {}", id, error.what());
    }
    throw;
  }
}

}  // namespace

bool gpu_is_on_offer(const std::filesystem::path& root, const char* visible) {
  if (visible != nullptr && (*visible == '\0' || *visible == '-')) return false;
  std::error_code unknown;
  return std::filesystem::exists(root / "dev/nvidiactl", unknown) ||
         std::filesystem::exists(root / "usr/lib/wsl/lib/libcuda.so.1", unknown);
}

GpuSet::GpuSet(const RuntimeOptions& options) {
  const std::vector<EmulatedGpu>& emulated = options.devices.emulated_gpus;
  if (emulated.empty()) {
    for (const int id : options.devices.cuda_ids.value_or(std::vector{0})) {
      gpus_.emplace_back(size(), [id, &options] { return open_or_warn(id, options); });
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
  for (Gpu& gpu : gpus_) gpu.await_start();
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
