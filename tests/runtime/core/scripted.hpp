// A workload whose plan and CPU body a test supplies.
#pragma once

#include <functional>

#include "yoke/workload.hpp"

namespace yoke::test {

/// Its kernel is never called for: it runs on the CPU and on emulated devices.
struct Scripted {
  Plan its_plan;
  std::function<void(const Claim&)> body = [](const Claim&) {};

  [[nodiscard]] Plan plan() const { return its_plan; }
  void cpu(const Claim& claim) const { body(claim); }
  static Kernel gpu(GpuContext& /*gpu*/) { throw Unsupported("a scripted workload has no kernel"); }
};

/// Sums its input. A task that is lost, or counted twice, shows in the total.
struct Adder {
  std::span<const std::uint64_t> values;
  std::uint64_t total = 0;

  [[nodiscard]] Plan plan() const {
    return {.tasks = task_count(values.size(), 8),
            .task_bytes = 64,
            .input = bytes_of(values),
            .repeatable = true};
  }
  static std::uint64_t make_state(Side /*side*/) { return 0; }
  static void cpu(const Claim& claim, std::uint64_t& sum) {
    for (const std::uint64_t value : claim.input<std::uint64_t>()) sum += value;
  }
  void merge(const std::uint64_t& sum) { total += sum; }
  static Kernel gpu(GpuContext& gpu) { return Scripted::gpu(gpu); }
};

}  // namespace yoke::test
