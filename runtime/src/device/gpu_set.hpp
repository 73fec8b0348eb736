// The GPUs of a runtime.
#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <vector>

#include "device/gpu.hpp"

namespace yoke::detail {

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
  const RuntimeOptions& options_;
  std::deque<Gpu> gpus_;
  std::atomic<bool> warned_{false};
};

}  // namespace yoke::detail
