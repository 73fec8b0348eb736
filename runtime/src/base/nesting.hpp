// A run that holds a GPU may need its CPU workers in order to go on. If one of their bodies started
// a run that waited for a GPU, each would wait for the other; so such a run stays on the CPU.
#pragma once

#include <utility>

namespace yoke::detail {

/// Marks this thread, for a scope, as working for a run that holds a GPU.
class InsideGpuRun {
 public:
  explicit InsideGpuRun(bool inside) : before_(std::exchange(flag(), flag() || inside)) {}
  InsideGpuRun(const InsideGpuRun&) = delete;
  InsideGpuRun& operator=(const InsideGpuRun&) = delete;
  ~InsideGpuRun() { flag() = before_; }

  static bool now() { return flag(); }

 private:
  static bool& flag() {
    thread_local bool inside = false;
    return inside;
  }

  bool before_;
};

}  // namespace yoke::detail
