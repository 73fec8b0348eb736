// The program may use CUDA where yoke has not started it, so this asks the program's own driver.
#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>

#include "base/process.hpp"
#include "device/device.hpp"

namespace yoke::detail {
namespace {

/// Null unless the process has loaded it. The search is slow, so it is made again only once another
/// library has been loaded.
void* loaded_driver() {
  static std::atomic<void*> driver;
  static std::atomic<unsigned long long> loads_seen;
  if (driver != nullptr) return driver;
  unsigned long long loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* count) {
        *static_cast<unsigned long long*>(count) = info->dlpi_adds;
        return 1;
      },
      &loads);
  if (loads == loads_seen) return driver;
  const auto is_driver = [](dl_phdr_info* info, std::size_t, void*) {
    return std::string_view(info->dlpi_name).find("/libcuda.so") != std::string_view::npos ? 1 : 0;
  };
  if (dl_iterate_phdr(is_driver, nullptr) != 0)
    driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  loads_seen = loads;
  return driver;
}

template <class... Arguments>
bool call_driver(void* function, Arguments... arguments) {
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

// The driver's numbers, which a build without the toolkit has no header for.
constexpr int context_attribute = 1, type_attribute = 2, managed_attribute = 8;
constexpr unsigned device_type = 2;
constexpr std::uintptr_t legacy_stream_handle = 1;

}  // namespace

void ready_for_host(const void* address) {
  // A fork may have caught the loader's lock held, and CUDA's memory is not inherited.
  void* const driver = is_forked() ? nullptr : loaded_driver();
  if (driver == nullptr) return;
  static void* const query = dlsym(driver, "cuPointerGetAttributes");
  void* context = nullptr;
  unsigned type = 0;
  unsigned managed = 0;
  std::array attributes{context_attribute, type_attribute, managed_attribute};
  std::array<void*, 3> values{&context, &type, &managed};
  if (!call_driver(query, 3U, attributes.data(), values.data(), address)) return;

  if (managed != 0) {
    if (!call_driver(dlsym(driver, "cuCtxPushCurrent_v2"), context)) return;
    const bool waited = call_driver(dlsym(driver, "cuStreamSynchronize"), legacy_stream_handle);
    call_driver(dlsym(driver, "cuCtxPopCurrent_v2"), &context);
    if (!waited)
      throw GpuError("the work on the job's managed memory failed, or cannot be waited for");
  } else if (type == device_type) {
    throw InvalidArgument(
        "the job was given GPU memory as if it were the host's; pass it as a yoke::DeviceSpan");
  }
}

}  // namespace yoke::detail
