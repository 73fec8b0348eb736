// The memory of Buffer, DeviceBuffer and Array.
#include <string>

#include "run/engine.hpp"
#include "transfer/aliases.hpp"
#include "yoke/array.hpp"
#include "yoke/buffer.hpp"

namespace yoke::detail {
namespace {

// An Array this large is likely to want a GPU, which can start while the program fills it.
constexpr std::size_t array_bytes_to_start_gpus = 32 << 20;

std::size_t checked_bytes(Extents shape, std::size_t element_bytes) {
  std::size_t bytes = element_bytes;
  bool too_large = false;
  std::string lengths;
  for (unsigned axis = 0; axis < shape.rank(); ++axis) {
    too_large |= __builtin_mul_overflow(bytes, shape[axis], &bytes) || shape[axis] >> 62 != 0;
    lengths += (axis == 0 ? "" : " by ") + std::to_string(shape[axis]);
  }
  if (too_large || bytes >> 62 != 0) {
    throw InvalidArgument("an array of " + lengths + " elements is too large");
  }
  return bytes;
}

std::shared_ptr<ArrayState> make_array_state(Runtime& runtime, Bytes memory,
                                             std::size_t element_bytes) {
  Engine& engine = *Engine::of(runtime);
  if (memory.size >= array_bytes_to_start_gpus) engine.gpus.start();
  auto state = std::make_shared<ArrayState>(engine.arrays, memory, element_bytes);
  state->registration = register_memory({state->data(), memory.size, false, state.get()});
  return state;
}

}  // namespace

std::shared_ptr<void> allocate_pinned(Runtime& runtime, std::size_t count, std::size_t size) {
  struct Block : Scratch {
    using Scratch::Scratch;
    std::shared_ptr<void> registration = register_memory({data(), size()});
  };
  const auto block = std::make_shared<Block>(checked_bytes(count, size));
  const std::vector<Gpu*> gpus = Engine::of(runtime)->gpus.await_working();
  if (!gpus.empty()) block->pin(gpus.front()->device().pins());
  return {block, block->data()};
}

std::unique_ptr<DeviceMemory> allocate_on_device(Runtime& runtime, std::size_t count,
                                                 std::size_t size) {
  Engine& engine = *Engine::of(runtime);
  const std::vector<Gpu*> gpus = engine.gpus.await_working();
  if (gpus.empty()) throw Unsupported("device memory needs a GPU: " + runtime.why_no_gpu());
  const std::size_t bytes = checked_bytes(count, size);
  do {
    if (auto memory = gpus.front()->device().try_allocate(bytes)) return memory;
  } while (engine.arrays->make_room(gpus.front()->index(), {}));
  throw GpuError("cudaMalloc failed: the GPU is out of memory for " + std::to_string(bytes) +
                 " bytes");
}

ArrayMemory make_array(Runtime& runtime, Extents shape, std::size_t element_bytes) {
  const auto state =
      make_array_state(runtime, {nullptr, checked_bytes(shape, element_bytes)}, element_bytes);
  return {state, state->data(), shape};
}

ArrayMemory borrow_array(Runtime& runtime, Bytes memory, Extents shape, std::size_t element_bytes) {
  if (checked_bytes(shape, element_bytes) != memory.size) {
    throw InvalidArgument("an Array of " + std::to_string(shape.size()) +
                          " elements cannot borrow " + std::to_string(memory.size / element_bytes));
  }
  const auto state = make_array_state(runtime, memory, element_bytes);
  // The cache may hold the state a moment longer than the Array does, and the memory may not last.
  return {{state.get(), [state](ArrayState* array) { array->give_back(); }}, state->data(), shape};
}

}  // namespace yoke::detail
