#include "watch/probe/gpu.hpp"

#include <atomic>
#include <cstdlib>

#include "watch/probe/next.hpp"
#include "watch/probe/send.hpp"

namespace yoke::watch {
namespace {

std::atomic<bool> attached;

}  // namespace

bool gpu_attached() { return attached.load(std::memory_order_relaxed); }

void report_unwatched_cuda() {
  void* driver = attached ? nullptr : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return;
  const char* tool = std::getenv("CUDA_INJECTION64_PATH");  // NOLINT(concurrency-mt-unsafe)
  const link_map* probe = module_at(&attached);
  // This call fails unless the driver has started.
  auto* count_devices = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDeviceGetCount"));
  int devices = 0;
  if (tool == nullptr || std::string_view(tool) != probe->l_name) {
    send({.kind = Kind::blind}, "the program changed CUDA_INJECTION64_PATH");
  } else if (count_devices != nullptr && count_devices(&devices) == 0) {
    send({.kind = Kind::blind}, "the CUDA driver did not load the probe");
  }
}

YOKE_EXPORT int InitializeInjection() {
  if (!watched() || attached.exchange(true)) return 1;
  expect_work();
  // Unless it was preloaded as well, the probe sees no mark.
  if (module_at(dlsym(dlopen(nullptr, RTLD_LAZY), "InitializeInjection")) != module_at(&attached)) {
    send({.kind = Kind::blind}, "the program replaced LD_PRELOAD, and should add to it instead");
  }
  if (const char* why_not = start_cupti()) send({.kind = Kind::blind}, why_not);
  return 1;
}

}  // namespace yoke::watch
