// What the tests of arrays share.
#pragma once

#include <gmock/gmock.h>

#include <optional>

#include "runtime/arrays/programs.hpp"
#include "support/random.hpp"
#include "support/rig.hpp"

namespace yoke::test {

inline const RunOptions on_gpu{.policy = Policy::gpu};
inline const RunOptions on_cpu{.policy = Policy::cpu};

inline std::vector<RunOptions> every_way_to_share() {
  return {{},
          {.policy = Policy::dynamic},
          {.alpha = 0.3},
          on_cpu,
          on_gpu,
          {.policy = Policy::dynamic, .launch = Launch::resident},
          {.policy = Policy::gpu, .blocks = 3}};
}

/// Those with no persistent kernel.
inline std::vector<RunOptions> ways_with_launches() {
  std::vector<RunOptions> ways = every_way_to_share();
  std::erase_if(ways, [](const RunOptions& way) { return way.launch == Launch::resident; });
  return ways;
}

inline RuntimeOptions with_budget(RuntimeOptions options, std::optional<std::uint64_t> bytes) {
  options.gpu_memory = bytes;
  return options;
}

inline Cells random_cells(std::uint64_t count, std::uint64_t seed = 1) {
  Random random(seed);
  Cells cells(count);
  for (Cell& cell : cells) cell = static_cast<Cell>(random.next());
  return cells;
}

template <class T>
Array<T> array_of(Runtime& runtime, const std::vector<T>& values, Extents shape) {
  Array<T> array(runtime, shape);
  std::ranges::copy(values, array.edit().begin());
  return array;
}

template <class T>
std::vector<T> contents(const Array<T>& array) {
  return {array.host().begin(), array.host().end()};
}

/// Two Arrays that take turns as a step's input, and a plain copy of each.
struct PingPong {
  PingPong(Runtime& on, std::uint64_t rows, std::uint64_t cols)
      : runtime(on),
        mix{rows, cols},
        from(random_cells(rows * cols)),
        to(random_cells(rows * cols, 2)),
        a(array_of(on, from, {rows, cols})),
        b(array_of(on, to, {rows, cols})) {}

  Report step(const RunOptions& options) {
    const Report report = mix.run(runtime, mix.inside(), read(a).halo(1), write(b), options);
    mix.plainly(mix.inside(), from, to);
    std::swap(a, b);
    std::swap(from, to);
    return report;
  }
  [[nodiscard]] bool right() const { return contents(a) == from && contents(b) == to; }
  [[nodiscard]] std::uint64_t row_bytes() const { return mix.cols * sizeof(Cell); }

  Runtime& runtime;
  Mix mix;
  Cells from;
  Cells to;
  Array<Cell> a;
  Array<Cell> b;
};

inline std::uint64_t moved(const Report& report) {
  return report.link.to_gpu + report.link.from_gpu;
}

}  // namespace yoke::test
