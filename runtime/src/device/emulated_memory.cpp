#include "device/emulated_memory.hpp"

#include <cstring>
#include <string>

#include "memory/pages.hpp"

namespace yoke::detail {
namespace {
/// A NaN as a float of either size, and far out of range as an index.
constexpr int poison = 0xff;
constexpr std::uint64_t unlimited_bytes = std::uint64_t{1} << 62;
}  // namespace

void take_step(const EmulatedGpu& options, std::string_view name) {
  if (!options.on_step) return;
  try {
    options.on_step(name);
  } catch (const std::exception& error) {
    throw GpuError("the emulated GPU failed at step '" + std::string(name) + "': " + error.what());
  }
}

class EmulatedHeap::Allocation final : public DeviceMemory {
 public:
  Allocation(std::shared_ptr<EmulatedHeap> heap, std::size_t bytes)
      : heap_(std::move(heap)), bytes_(bytes), pages_(bytes) {
    std::memset(pages_.data(), poison, bytes);
  }
  ~Allocation() override {
    const std::scoped_lock lock(heap_->mutex_);
    heap_->free_ += bytes_;
  }

  [[nodiscard]] void* data() const override { return pages_.data(); }
  void copy(void* to, const void* from, std::size_t bytes) const override {
    take_step(heap_->options_, "fetch");
    std::memcpy(to, from, bytes);
  }

 private:
  std::shared_ptr<EmulatedHeap> heap_;
  std::size_t bytes_;
  Pages pages_;
};

EmulatedHeap::EmulatedHeap(EmulatedGpu options)
    : options_(std::move(options)),
      free_(options_.memory_bytes != 0 ? options_.memory_bytes : unlimited_bytes) {}

std::unique_ptr<DeviceMemory> EmulatedHeap::try_allocate(std::size_t bytes) {
  try {
    take_step(options_, "allocate");
  } catch (const GpuError&) {
    return nullptr;
  }
  const std::scoped_lock lock(mutex_);
  if (bytes > free_) return nullptr;
  auto allocation = std::make_unique<Allocation>(shared_from_this(), bytes);
  free_ -= bytes;
  return allocation;
}

std::uint64_t EmulatedHeap::spare_bytes() {
  const std::scoped_lock lock(mutex_);
  return free_;
}

}  // namespace yoke::detail
