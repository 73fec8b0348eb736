// What a finished run tells its caller.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "yoke/decision.hpp"
#include "yoke/options.hpp"
#include "yoke/view.hpp"

namespace yoke {

enum class Side : std::uint8_t { cpu, gpu };

struct TaskCounts {
  std::uint64_t total = 0;
  std::uint64_t cpu = 0;  ///< Finished by CPU workers.
  std::uint64_t gpu = 0;  ///< Finished by all GPUs together.
};

/// The bytes of a job's data that crossed between the host and the GPUs.
struct LinkBytes {
  std::uint64_t to_gpu = 0;
  std::uint64_t from_gpu = 0;
};

/// One GPU's part in a run.
struct GpuReport {
  unsigned index = 0;  ///< Its place among the runtime's devices.
  std::string name{};  ///< "emulated" for an emulated device.
  Launch launch = Launch::automatic;
  unsigned blocks = 0;
  std::uint64_t tasks = 0;
  /// Time with a launch running, by CUDA events. Measured only when an observer is attached.
  double kernel_seconds = 0;
  /// Time spent waiting on tile flags, summed over the blocks.
  double flag_wait_seconds = 0;
  /// Why it failed, if it did. Its results were dropped then, and `tasks` is 0.
  std::string failure{};
};

struct Report {
  std::string workload{};
  /// The names of the GPUs that took part, joined by ", "; or "none".
  std::string device{};
  Policy policy = Policy::automatic;
  /// Host memory counts as pageable if no GPU has started.
  Memory memory = Memory::pageable;
  TaskCounts tasks{};
  std::uint64_t bytes = 0;
  unsigned cpu_workers = 0;
  /// From the call to the merged result.
  double seconds = 0;
  /// When each side ended, counted from the call; 0 for a side that took no part.
  double cpu_end_seconds = 0;
  double gpu_end_seconds = 0;
  std::vector<GpuReport> gpus{};
  LinkBytes link{};
  Decision decision{};
  /// The rounds, or the runs of a pipeline's stages, that this is the sum of. Otherwise 0.
  std::uint64_t parts = 0;
};

/// The names that the command line, the stats and the docs use: "auto", "per-lease" and so on.
std::string_view name(Policy policy);
std::string_view name(Launch launch);
std::string_view name(CpuBackend backend);
std::string_view name(Memory memory);
std::string_view name(Side side);

}  // namespace yoke
