// Makes Policy::automatic call in the GPU, however fast or slowly the threads run.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "yoke/observer.hpp"

namespace yoke::test {

/// Worker 0, by whose pace a run decides, takes at least 50 ms over its first claim. Every other
/// CPU claim waits until a GPU has claimed, so the CPU cannot finish the job first.
class SlowCpu final : public Observer {
 public:
  void release() {
    released_ = true;
    released_.notify_all();
  }

  void on_claim(Lane lane, Range /*tasks*/) override {
    if (lane.side == Side::gpu) {
      release();
    } else if (lane.index == 0 && !begun_.exchange(true)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    } else {
      released_.wait(false);
    }
  }

 private:
  std::atomic<bool> begun_{false};
  std::atomic<bool> released_{false};
};

}  // namespace yoke::test
