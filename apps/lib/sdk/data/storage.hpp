// An array in whichever kind of memory the user chose.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "io/base/array.hpp"
#include "yoke/buffer.hpp"

namespace yoke::cli {

/// An array on the device has a mirror on the host. For the others, host() is view().
class Storage {
 public:
  /// host() starts as zeros. Throws InvalidArgument if it does not fit in memory.
  Storage(Runtime& runtime, Memory memory, DType dtype, std::uint64_t size);

  /// What a workload works on.
  [[nodiscard]] MutableView view() const { return view_; }
  [[nodiscard]] MutableView host() const { return host_; }

  /// From host() to view(), and back.
  void upload();
  void download();

  /// Zeroes host() from element `first` on. That also maps its pages, so that a run need not.
  void clear_from(std::uint64_t first);

  /// Makes view() hold `values`, which are on the host, and then zeros.
  void assign(View values);

 private:
  std::optional<io::HostArray> pageable_;
  Buffer<std::byte> pinned_;
  std::optional<DeviceBuffer<std::byte>> device_;
  MutableView host_;
  MutableView view_;
};

}  // namespace yoke::cli
