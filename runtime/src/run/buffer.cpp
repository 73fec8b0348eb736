#include "yoke/buffer.hpp"

#include <string>

#include "memory/scratch_pool.hpp"
#include "run/engine.hpp"

namespace yoke::detail {
namespace {

std::size_t checked_bytes(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes >> 62 != 0) {
    throw InvalidArgument("a buffer of " + std::to_string(count) + " elements is too large");
  }
  return bytes;
}

}  // namespace

std::shared_ptr<void> allocate_pinned(Runtime& runtime, std::size_t count, std::size_t size) {
  const auto block = std::make_shared<Scratch>(checked_bytes(count, size));
  const std::vector<Gpu*> gpus = Engine::of(runtime).working_gpus();
  if (!gpus.empty()) block->pin(gpus.front()->device().pins());
  return {block, block->data()};
}

std::unique_ptr<DeviceMemory> allocate_on_device(Runtime& runtime, std::size_t count,
                                                 std::size_t size) {
  const std::vector<Gpu*> gpus = Engine::of(runtime).working_gpus();
  if (gpus.empty()) throw Unsupported("device memory needs a GPU: " + runtime.why_no_gpu());
  return gpus.front()->device().allocate(checked_bytes(count, size));
}

}  // namespace yoke::detail
