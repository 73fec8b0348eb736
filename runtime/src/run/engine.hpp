// What lies behind a Runtime: all that outlasts a run.
#pragma once

#include <atomic>
#include <memory>

#include "base/process.hpp"
#include "cpu/pool.hpp"
#include "device/gpu_set.hpp"
#include "memory/scratch_pool.hpp"
#include "run/planner.hpp"
#include "transfer/array_cache.hpp"
#include "yoke/runtime.hpp"

namespace yoke::detail {

class Engine {
 public:
  explicit Engine(RuntimeOptions given);
  /// A forked child cannot use or destroy its parent's engine, whose threads it lacks. It gets a
  /// new one, and lets the old one lie.
  static std::shared_ptr<Engine> make(RuntimeOptions options);
  static const std::shared_ptr<Engine>& of(const Runtime& runtime);

  const Origin origin;
  const RuntimeOptions options;  ///< With the defaults filled in.
  const std::unique_ptr<CpuPool> pool;
  const std::shared_ptr<ArrayCache> arrays;
  ScratchPool scratch;
  GpuSet gpus{options};
  Planner planner{options, gpus, *arrays};

 private:
  std::atomic<std::shared_ptr<Engine>*> heir_{nullptr};
};

}  // namespace yoke::detail
