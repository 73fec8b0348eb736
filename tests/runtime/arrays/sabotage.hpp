// The GPUs of the property tests, which fail on cue.
#pragma once

#include <atomic>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/rig.hpp"

namespace yoke::test {

/// Counts events, and is true of the one that it was set for.
class Countdown {
 public:
  void set(std::uint64_t events) { left_ = static_cast<std::int64_t>(events); }
  bool tick() { return --left_ == 0; }

 private:
  std::atomic<std::int64_t> left_{0};
};

/// That many GPUs. Emulated ones have `memory_bytes`, and fail at the step that `steps` is set for.
inline RuntimeOptions sabotaged(Rig rig, std::size_t gpus, std::uint64_t memory_bytes,
                                Countdown& steps) {
  const auto on_step = [&steps](std::string_view step) {
    if (steps.tick()) throw std::runtime_error("sabotage at " + std::string(step));
  };
  const EmulatedGpu emulated{.on_step = on_step, .memory_bytes = memory_bytes};
  RuntimeOptions options = options_for(rig);
  options.devices = rig == Rig::gpu ? Devices::cuda(std::vector<int>(gpus, 0))
                                    : Devices::emulated(std::vector(gpus, emulated));
  return options;
}

}  // namespace yoke::test
