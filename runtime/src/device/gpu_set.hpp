// The GPUs of a runtime.
#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "device/gpu.hpp"

namespace yoke::detail {

/// Whether the machine has an NVIDIA GPU, natively or under WSL, that the user has not hidden.
/// `visible` is CUDA_VISIBLE_DEVICES, or null.
bool gpu_is_on_offer(const std::filesystem::path& root, const char* visible);

class GpuSet {
 public:
  /// Starts no CUDA device. `options` must outlive it.
  explicit GpuSet(const RuntimeOptions& options);

  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(gpus_.size()); }
  /// Starts them all in the background.
  void start();
  /// Starts them and waits.
  std::vector<Gpu*> await_working();
  std::string why_none_works();

  // These never wait.

  std::vector<Gpu*> working();
  std::vector<Gpu*> not_broken();
  /// Null until a GPU works.
  PinTable* pins();

 private:
  std::deque<Gpu> gpus_;
};

}  // namespace yoke::detail
