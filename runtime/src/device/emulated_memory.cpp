#include "device/emulated_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <string>

#include "base/on_exit.hpp"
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
      : heap_(std::move(heap)), pages_(bytes) {
    std::memset(pages_.data(), poison, bytes);
  }

  [[nodiscard]] void* data() const override { return pages_.data(); }
  void copy(void* to, const void* from, std::size_t bytes) const override {
    take_step(heap_->options_, "fetch");
    std::memcpy(to, from, bytes);
  }

 private:
  std::shared_ptr<EmulatedHeap> heap_;
  Pages pages_;
};

class EmulatedHeap::MappedRing final : public Ring {
 public:
  MappedRing(std::shared_ptr<EmulatedHeap> heap, std::size_t least_bytes)
      : heap_(std::move(heap)), size_(round_up(least_bytes, getpagesize())), pages_(2 * size_) {
    const int file = memfd_create("yoke-ring", MFD_CLOEXEC);
    const OnExit closed([file] { close(file); });
    const auto map = [&](char* at) {
      return mmap(at, size_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == at;
    };
    char* const start = static_cast<char*>(pages_.data());
    if (ftruncate(file, static_cast<off_t>(size_)) != 0 || !map(start) || !map(start + size_))
      throw GpuError("the emulated GPU cannot map its memory");
    std::memset(start, poison, size_);
  }

  [[nodiscard]] std::span<char> memory() const override {
    return {static_cast<char*>(pages_.data()), size_};
  }

 private:
  std::shared_ptr<EmulatedHeap> heap_;
  std::size_t size_;
  Pages pages_;
};

EmulatedHeap::EmulatedHeap(EmulatedGpu options)
    : options_(std::move(options)),
      free_(options_.memory_bytes != 0 ? options_.memory_bytes : unlimited_bytes) {}

std::shared_ptr<EmulatedHeap> EmulatedHeap::take(std::size_t bytes) {
  try {
    take_step(options_, "allocate");
  } catch (const GpuError&) {
    return nullptr;
  }
  std::unique_lock lock(mutex_);
  if (bytes > free_) return nullptr;
  free_ -= bytes;
  lock.unlock();
  return {this, [keep = shared_from_this(), bytes](EmulatedHeap* heap) {
            const std::scoped_lock freeing(heap->mutex_);
            heap->free_ += bytes;
          }};
}

std::unique_ptr<DeviceMemory> EmulatedHeap::try_allocate(std::size_t bytes) {
  std::shared_ptr<EmulatedHeap> share = take(bytes);
  return share ? std::make_unique<Allocation>(std::move(share), bytes) : nullptr;
}

std::unique_ptr<Ring> EmulatedHeap::try_allocate_ring(std::size_t least_bytes) {
  std::shared_ptr<EmulatedHeap> share = take(least_bytes);
  return share ? std::make_unique<MappedRing>(std::move(share), least_bytes) : nullptr;
}

std::uint64_t EmulatedHeap::spare_bytes() {
  const std::scoped_lock lock(mutex_);
  return free_;
}

}  // namespace yoke::detail
