// A workload that counts the lines of a text. docs/workloads.md goes through it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <yoke/yoke.hpp>

struct CountLines {
  static constexpr std::uint64_t task_bytes = 64 << 10;

  yoke::Bytes text;
  std::uint64_t lines = 0;

  [[nodiscard]] yoke::Plan plan() const {
    return {.name = "lines",
            .tasks = yoke::task_count(text.size, task_bytes),
            .task_bytes = task_bytes,
            .input = text,
            .repeatable = true};
  }

  static std::uint64_t make_state(yoke::Side /*side*/) { return 0; }
  static void cpu(const yoke::Claim& claim, std::uint64_t& count) {
    count += std::ranges::count(claim.input<char>(), '\n');
  }
  void merge(std::uint64_t count) { lines += count; }

  yoke::Kernel gpu(yoke::GpuContext& context);
};
