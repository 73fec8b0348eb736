// Which group a sample is in. The CPU body and the kernel both use it.
#pragma once

#include <cstdint>

#include "yoke/range.hpp"

namespace yoke::detail {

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

  /// By no more samples than are left.
  YOKE_HD void advance(std::uint64_t samples = 1) {
    left_ -= samples;
    if (left_ != 0) return;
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
