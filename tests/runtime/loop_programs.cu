#include "runtime/loop_programs.hpp"

namespace yoke::test {

Report mark_indices(Runtime& runtime, Range indices, std::uint64_t* cells,
                    const LoopOptions& options, const RunOptions& run) {
  const auto mark = [=] YOKE_HD(std::uint64_t i) { cells[i - indices.begin] += i + 1; };
  return for_each(runtime, indices, mark, options, run);
}

TransformReduceRun<std::uint64_t> sum_squares(Runtime& runtime, Range indices, std::uint64_t init,
                                              const LoopOptions& options, const RunOptions& run) {
  const auto square = [] YOKE_HD(std::uint64_t i) { return i * i; };
  return transform_reduce(runtime, indices, init, std::plus{}, square, options, run);
}

Lowest find_lowest(Runtime& runtime, std::span<const std::int16_t> values, const RunOptions& run) {
  const auto lower = [] YOKE_HD(Lowest left, Lowest right) {
    const bool left_wins =
        left.value < right.value || (left.value == right.value && left.index < right.index);
    Lowest winner = left_wins ? left : right;
    winner.visits = static_cast<std::uint16_t>(left.visits + right.visits);
    return winner;
  };
  const std::int16_t* const first = values.data();
  const auto at = [first] YOKE_HD(std::uint64_t i) {
    return Lowest{first[i], static_cast<std::uint16_t>(i), 1};
  };
  const LoopOptions options{.shared = {bytes_of(values)}, .task_size = 300};
  return transform_reduce(runtime, {0, values.size()}, Lowest{INT16_MAX}, lower, at, options, run)
      .value;
}

}  // namespace yoke::test
