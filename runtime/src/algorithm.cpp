#include "yoke/algorithm.hpp"

#include <algorithm>
#include <string>

namespace yoke::detail {
namespace {

/// More tasks let the sides end closer together, but each costs a block barrier and a partial
/// result. A task is at least long enough to give each thread of a block a few indices.
constexpr std::uint64_t most_loop_tasks = 16384;
constexpr std::uint64_t least_loop_task_size = 2048;

/// What an index is taken to cost where the body's memory is not named.
constexpr std::uint64_t assumed_index_bytes = 8;
/// So that no count of indices or of their bytes overflows.
constexpr std::uint64_t most_loop_indices = std::uint64_t{1} << 59;

}  // namespace

LoopTasks cut_loop(Range indices, const LoopOptions& options) {
  if (indices.end < indices.begin || indices.size() > most_loop_indices) {
    throw InvalidArgument(
        "the index range from " + std::to_string(indices.begin) + " to " +
        std::to_string(indices.end) +
        (indices.end < indices.begin ? " runs backwards" : " is longer than 2^59"));
  }
  const std::uint64_t size =
      options.task_size != 0
          ? options.task_size
          : std::max(least_loop_task_size, task_count(indices.size(), most_loop_tasks));
  return {indices, std::min(size, std::max<std::uint64_t>(indices.size(), 1))};
}

Plan plan_loop(const char* name, const std::type_info& body, LoopTasks tasks,
               const LoopOptions& options) {
  const std::uint64_t count = task_count(tasks.indices.size(), tasks.task_size);
  std::uint64_t bytes = 0;
  for (const Bytes& memory : options.shared) bytes += memory.size;
  const bool measured = bytes != 0 && count != 0;
  return {.name = name,
          .variant = body.name(),
          .tasks = count,
          .task_bytes = measured ? task_count(bytes, count) : tasks.task_size * assumed_index_bytes,
          .shared = options.shared,
          .repeatable = options.repeatable};
}

}  // namespace yoke::detail
