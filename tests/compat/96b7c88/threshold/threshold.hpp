// A workload with a body for each side: marks the samples above a level, and counts them.
#pragma once

#include <cstdint>
#include <yoke/yoke.hpp>

struct Threshold {
  yoke::View samples;      // f32
  yoke::MutableView mask;  // u8, one for each sample
  float level = 0;
  std::uint64_t task_size = 0;
  std::uint64_t above = 0;

  [[nodiscard]] yoke::Plan plan() const {
    return {.name = "threshold",
            .tasks = yoke::task_count(samples.size, task_size),
            .task_bytes = task_size * sizeof(float),
            .input = samples.bytes(),
            .shared = {mask.bytes()},
            .repeatable = true};
  }

  // Each CPU worker keeps a count of its own.
  static std::uint64_t make_state(yoke::Side /*side*/) { return 0; }
  void cpu(const yoke::Claim& claim, std::uint64_t& count) const;
  void merge(const std::uint64_t& count) { above += count; }

  yoke::Kernel gpu(yoke::GpuContext& gpu);
};
