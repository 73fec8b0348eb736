// The seam between a run and the threads that serve as its CPU workers.
#pragma once

#include <functional>
#include <memory>

namespace yoke::detail {

class CpuPool {
 public:
  virtual ~CpuPool() = default;

  /// Calls `work(0)` on this thread, and `work(1)` to `work(count - 1)` on others, and returns when
  /// all have returned. Once `wanted()` is false, the calls that have not started may be left out.
  /// Neither function may throw. Runs may overlap and may nest.
  virtual void run(unsigned count, const std::function<void(unsigned)>& work,
                   const std::function<bool()>& wanted) = 0;
};

std::unique_ptr<CpuPool> make_thread_pool(unsigned threads);
std::unique_ptr<CpuPool> make_tbb_pool(unsigned threads);
/// On the arena that the calling thread is in now.
std::unique_ptr<CpuPool> make_pool_on_current_arena();

}  // namespace yoke::detail
