// What lies behind a Runtime: all that outlasts a run.
#pragma once

#include <memory>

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
  static Engine& of(Runtime& runtime) { return *runtime.engine_; }

  const RuntimeOptions options;  ///< With the defaults filled in.
  const std::unique_ptr<CpuPool> pool;
  const std::shared_ptr<ArrayCache> arrays;
  ScratchPool scratch;
  GpuSet gpus{options};
  Planner planner{options, gpus, *arrays};
};

}  // namespace yoke::detail
