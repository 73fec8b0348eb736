// Where a histogram's samples, weights and mask are, and which group a sample is in. The CPU body
// and the kernel both use it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "yoke/dtype.hpp"
#include "yoke/range.hpp"

namespace yoke::detail {

/// Consecutive samples, with their weights and their mask, either of which may be null.
struct SampleSpan {
  const std::byte* samples;
  const std::byte* weights;
  const std::byte* mask;
  std::uint64_t first;  ///< The index of the first, in all the data.
  std::uint64_t size;
};

/// Where the samples of each task are, and what goes with them.
struct TaskLayout {
  std::uint64_t first;
  std::uint64_t size;
  std::uint32_t task_size;
  std::uint32_t sample_bytes;
  std::uint32_t weight_bytes;  ///< These two are 0 where there is no such array.
  std::uint32_t mask_bytes;
  DType weight_type;

  /// The samples are the plan's input, and the weights and the mask its uses. `input` is that of
  /// these tasks, and `origin(use)` gives element 0 of a use.
  template <class Origin>
  YOKE_HD SampleSpan span_of(Range tasks, const std::byte* input, const Origin& origin) const {
    const Range items = items_of(tasks, task_size, size);
    const auto find = [&](unsigned use, std::uint32_t bytes) {
      return bytes != 0 ? origin(use) + items.begin * bytes : nullptr;
    };
    return {input, find(0, weight_bytes), find(weight_bytes != 0 ? 1 : 0, mask_bytes),
            first + items.begin, items.size()};
  }

  /// Takes up to `most` samples off the front of `rest`.
  YOKE_HD SampleSpan take(SampleSpan& rest, std::uint64_t most) const {
    SampleSpan front = rest;
    if (most < rest.size) front.size = most;
    const std::size_t count = front.size;
    rest = {rest.samples + count * sample_bytes, rest.weights + count * weight_bytes,
            rest.mask + count * mask_bytes, rest.first + count, rest.size - front.size};
    return front;
  }
};

/// Groups, in a form that a kernel can take.
struct GroupMap {
  std::uint64_t count;
  std::uint64_t run;  ///< With `ends`, the mean. A lone group's has no end.
  const std::uint64_t* ends;
};

/// Follows the groups from sample to sample, with no division.
class GroupCursor {
 public:
  YOKE_HD GroupCursor(const GroupMap& groups, std::uint64_t sample) : groups_(groups) {
    if (groups.count == 1) return;
    if (groups.ends != nullptr) {
      seek(sample);
      return;
    }
    left_ = groups.run - sample % groups.run;
    group_ = static_cast<std::uint32_t>(sample / groups.run % groups.count);
  }

  [[nodiscard]] YOKE_HD std::uint32_t group() const { return group_; }
  /// The samples until the group changes, this one included.
  [[nodiscard]] YOKE_HD std::uint64_t left() const { return left_; }

  YOKE_HD void advance() {
    if (--left_ != 0) return;
    if (groups_.ends != nullptr) return seek(groups_.ends[group_]);
    left_ = groups_.run;
    if (++group_ == groups_.count) group_ = 0;
  }

 private:
  /// Past the last end, it stays in the last group.
  YOKE_HD void seek(std::uint64_t sample) {
    for (auto last = static_cast<std::uint32_t>(groups_.count - 1); group_ < last;) {
      const std::uint32_t middle = (group_ + last) / 2;
      groups_.ends[middle] > sample ? last = middle : group_ = middle + 1;
    }
    left_ = groups_.ends[group_] - sample;
  }

  GroupMap groups_;
  std::uint64_t left_ = ~std::uint64_t{0};
  std::uint32_t group_ = 0;
};

}  // namespace yoke::detail
