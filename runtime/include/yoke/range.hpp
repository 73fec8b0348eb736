// Usable from g++, nvcc and NVRTC.
#pragma once

#include <cstdint>

/// Marks a function or lambda that both the CPU and the GPU call.
#ifdef __CUDACC__
#define YOKE_HD __host__ __device__
#else
#define YOKE_HD
#endif

// Where such a function calls one that is not marked, nvcc would warn and leave the call out.
#ifdef __NVCC__
#pragma nv_diag_error 20011, 20014
#endif

namespace yoke {

/// The indices from `begin` up to, but not including, `end`.
struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] YOKE_HD constexpr std::uint64_t size() const { return end - begin; }
  [[nodiscard]] YOKE_HD constexpr bool empty() const { return begin == end; }
  YOKE_HD constexpr bool operator==(const Range& other) const {
    return begin == other.begin && end == other.end;
  }
};

/// The most arrays that one job can declare.
inline constexpr unsigned max_uses = 36;
/// The most axes of an array, and of a loop's grid.
inline constexpr unsigned max_axes = 4;

/// How two changes to one value become one: see combine_into.
enum class CombineRule : std::uint8_t { min, max, sum };

/// How many tasks of `task_size` items cover `items`.
YOKE_HD constexpr std::uint64_t task_count(std::uint64_t items, std::uint64_t task_size) {
  return items / task_size + (items % task_size != 0 ? 1 : 0);
}

/// The least multiple of `step` that is not below `value`.
YOKE_HD constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return task_count(value, step) * step;
}

/// The items that `tasks` cover, out of `items` in all. The last task may be short.
YOKE_HD constexpr Range items_of(Range tasks, std::uint64_t task_size, std::uint64_t items) {
  const std::uint64_t begin = tasks.begin * task_size;
  const std::uint64_t end = tasks.end * task_size;
  return {begin < items ? begin : items, end < items ? end : items};
}

namespace detail {

/// `rows` and their halo, as far as they lie among `count` rows.
YOKE_HD constexpr Range with_halo(Range rows, std::uint64_t halo, std::uint64_t count) {
  rows = items_of(rows, 1, count);
  return {rows.begin > halo ? rows.begin - halo : 0,
          count - rows.end > halo ? rows.end + halo : count};
}

}  // namespace detail
}  // namespace yoke
