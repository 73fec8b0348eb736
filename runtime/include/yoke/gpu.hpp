// The host's half of a GPU body. It needs no CUDA header, so g++ can compile it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <typeindex>
#include <utility>
#include <variant>
#include <vector>

#include "yoke/options.hpp"
#include "yoke/range.hpp"
#include "yoke/view.hpp"

namespace yoke {

struct GpuInfo {
  std::string name{};
  int id = -1;                 ///< The CUDA device number, or -1 if emulated.
  int compute_capability = 0;  ///< 90 for sm_90.
  unsigned multiprocessors = 0;
  std::uint64_t memory_bytes = 0;
  std::size_t shared_bytes = 0;  ///< The most that KernelShape::shared_bytes can be.
  unsigned copy_engines = 0;
  bool host_native_atomics = false;  ///< Whether a read-modify-write is atomic across the link.
  bool watchdog =
      false;  ///< It drives a display, so the system ends a kernel that runs for seconds.
};

/// A kernel's preferred launch. RunOptions can override the first two.
struct KernelShape {
  unsigned blocks = 0;  ///< 0 suits the grid to the memory and the occupancy.
  unsigned block_threads = 256;
  std::size_t shared_bytes = 0;  ///< For Block::shared.
};

namespace detail {
struct KernelCode {
  void* handle = nullptr;         ///< A cudaKernel_t.
  std::vector<std::byte> body{};  ///< The bytes of the body object.
};
/// Enqueues a cudaKernel_t.
using LaunchKernel =
    std::function<void(void* kernel, KernelShape shape, void** arguments, Stream stream)>;
}  // namespace detail

/// A GPU body that runs in yoke's device-side task loop, under either launch style.
/// Make one with yoke::kernel from <yoke/kernel.cuh>.
struct Kernel {
  detail::KernelCode code{};
  KernelShape shape{};
};

/// Tasks that a GPU has been given.
struct Lease {
  Range tasks;
  /// Their part of Plan::input, at an address that the GPU can read.
  Bytes input;
  /// Below lease_slots. No other lease in flight has this slot, so it can index scratch memory.
  unsigned slot = 0;
  Stream stream = nullptr;
  std::array<void*, max_uses> uses{};

  /// Where element 0 of Plan::uses[use] is for this lease, at an address that the GPU can reach.
  /// Only the rows that these tasks have declared are there.
  template <class T>
  [[nodiscard]] T* data(std::size_t use) const {
    return static_cast<T*>(uses.at(use));
  }
};

inline constexpr unsigned lease_slots = 3;

/// A GPU body that enqueues work of its own: copies, library calls, grid-wide kernels.
/// It puts all of it on Lease::stream and does not wait for it.
using LeaseBody = std::function<void(const Lease&)>;

using GpuBody = std::variant<Kernel, LeaseBody>;

/// One GPU, while a workload sets up its body there. That GPU is the current CUDA device.
/// Memory from here lasts until the run ends. The context itself ends with the setup.
class GpuContext {
 public:
  [[nodiscard]] virtual const GpuInfo& info() const = 0;
  /// The run's options, for a LeaseBody that honours `blocks` and `block_threads`.
  [[nodiscard]] virtual const RunOptions& options() const = 0;
  /// The most tasks that a LeaseBody is given at once.
  [[nodiscard]] virtual std::uint64_t max_lease() const = 0;
  /// Work enqueued here comes before every lease.
  [[nodiscard]] virtual Stream stream() const = 0;

  /// GPU memory: uninitialised, zeroed, or a copy of `values`, which must last the run.
  template <class T>
  DeviceSpan<T> allocate(std::size_t count) {
    return {static_cast<T*>(allocate_bytes(count * sizeof(T), false)), count};
  }
  template <class T>
  DeviceSpan<T> zeroed(std::size_t count) {
    return {static_cast<T*>(allocate_bytes(count * sizeof(T), true)), count};
  }
  template <std::ranges::borrowed_range R>
  auto upload(R&& values) {
    const auto copy = allocate<std::ranges::range_value_t<R>>(std::size(values));
    upload_bytes(copy.data(), bytes_of(values));
    return copy;
  }

  /// Calls `merge(std::span<const T>)` with what `partial` holds once this GPU has drained.
  /// It runs with the other merges, and not at all if this GPU or the run fails.
  template <class T, class Merge>
  void collect(DeviceSpan<T> partial, Merge merge) {
    collect_bytes(bytes_of(partial),
                  [merge = std::move(merge), count = partial.size()](const void* data) mutable {
                    merge(std::span<const T>(static_cast<const T*>(data), count));
                  });
  }

  /// This GPU's one T, made on first use and kept as long as the runtime: a cuBLAS handle, say.
  template <class T>
  T& cached() {
    std::shared_ptr<void>& entry = cache_entry(typeid(T));
    if (!entry) entry = std::make_shared<T>();
    return *static_cast<T*>(entry.get());
  }

 protected:
  ~GpuContext() = default;

 private:
  virtual void* allocate_bytes(std::size_t size, bool zero) = 0;
  virtual void upload_bytes(void* to, Bytes from) = 0;
  virtual void collect_bytes(Bytes from, std::function<void(const void*)> merge) = 0;
  virtual std::shared_ptr<void>& cache_entry(std::type_index type) = 0;
};

}  // namespace yoke
