// Owning arrays in the two kinds of memory that a GPU reaches directly.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "yoke/view.hpp"

namespace yoke {

class Runtime;

namespace detail {

std::shared_ptr<void> allocate_pinned(Runtime& runtime, std::size_t count, std::size_t size);

/// An allocation on a real or an emulated GPU.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;
  [[nodiscard]] virtual void* data() const = 0;
  /// Copies to or from this allocation, and returns when the copy is done.
  virtual void copy(void* to, const void* from, std::size_t bytes) const = 0;
};

std::unique_ptr<DeviceMemory> allocate_on_device(Runtime& runtime, std::size_t count,
                                                 std::size_t size);

}  // namespace detail

/// Zeroed host memory that the CPU and the GPU both use through the same pointer.
/// Making one waits for the runtime's GPU to start. With no GPU it is plain memory.
/// It may outlive the runtime.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Runtime& runtime, std::size_t size)
      : memory_(detail::allocate_pinned(runtime, size, sizeof(T))), size_(size) {}
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    memory_ = std::move(other.memory_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  [[nodiscard]] T* data() { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + size_; }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size_; }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_ = 0;
};

/// Uninitialised memory on the runtime's first GPU. Throws Unsupported if there is none.
/// Memory from cudaMalloc serves as well: wrap it in a DeviceSpan.
template <class T>
  requires std::is_trivially_copyable_v<T>
class DeviceBuffer : public DeviceSpan<T> {
 public:
  DeviceBuffer() = default;
  DeviceBuffer(Runtime& runtime, std::size_t size)
      : DeviceBuffer(detail::allocate_on_device(runtime, size, sizeof(T)), size) {}
  DeviceBuffer(DeviceBuffer&& other) noexcept { *this = std::move(other); }
  DeviceBuffer& operator=(DeviceBuffer&& other) noexcept {
    memory_ = std::move(other.memory_);
    DeviceSpan<T>::operator=(std::exchange<DeviceSpan<T>>(other, {}));
    return *this;
  }

  /// Fills the start of the buffer, and returns when the copy is done.
  void upload(std::span<const T> from) {
    detail::view_on_host(bytes_of(from), false);
    copy(this->data(), from.data(), from.size());
  }
  /// Reads the start of the buffer, and returns when the copy is done.
  void download(std::span<T> to) const {
    detail::view_on_host(bytes_of(to), true);
    copy(to.data(), this->data(), to.size());
  }

 private:
  DeviceBuffer(std::unique_ptr<detail::DeviceMemory> memory, std::size_t size)
      : DeviceSpan<T>(static_cast<T*>(memory->data()), size), memory_(std::move(memory)) {}

  void copy(T* to, const T* from, std::size_t count) const {
    if (count > this->size()) throw InvalidArgument("the copy is larger than the device buffer");
    if (count != 0) memory_->copy(to, from, count * sizeof(T));
  }

  std::unique_ptr<detail::DeviceMemory> memory_;
};

}  // namespace yoke
