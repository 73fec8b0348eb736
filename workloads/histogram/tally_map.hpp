// The arithmetic of a Tally, for the CPU body and the kernel alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "histogram/slot_map.hpp"

namespace yoke::detail {

/// For one pass of the search for percentiles. A sample's *key* is its bits, changed so that keys
/// ascend with the samples. Those that begin with a wanted prefix are counted by their next digit.
struct DigitMap {
  std::uint64_t sign;      ///< The top bit of a signed type, or 0.
  std::uint64_t infinity;  ///< Its bits, or 0 for an integer type.
  unsigned shift;          ///< How many bits come after the digit.
  unsigned digit_bits;
  std::uint32_t wanted;  ///< How many prefixes each group has.
  const std::uint64_t* prefixes;

  [[nodiscard]] YOKE_HD std::uint32_t slots() const { return (wanted << digit_bits) + outer_slots; }

  /// Of equal prefixes, the first gets the sample.
  YOKE_HD std::uint32_t operator()(std::uint64_t bits, std::uint32_t group) const {
    if (infinity != 0 && (bits & ~sign) > infinity) return slots() - 1;
    const bool negative = infinity != 0 && (bits & sign) != 0;
    const std::uint64_t digits = (bits ^ (negative ? sign | (sign - 1) : sign)) >> shift;
    const auto digit = static_cast<std::uint32_t>(digits) & ((1U << digit_bits) - 1);
    for (std::uint32_t which = 0; which < wanted; ++which) {
      if (digits >> digit_bits != prefixes[std::size_t{group} * wanted + which]) continue;
      return 1 + (which << digit_bits) + digit;
    }
    return 0;
  }

  /// A negative weight spoils its sum, so that the search can refuse it.
  YOKE_HD static double checked(double weight) {
    return weight < 0 ? std::numeric_limits<double>::quiet_NaN() : weight;
  }

  [[nodiscard]] std::uint64_t bits_of(std::uint64_t key) const {
    return key ^ (infinity != 0 && (key & sign) == 0 ? sign | (sign - 1) : sign);
  }
};

/// Weights count only in the inner slots. The outer ones hold numbers of samples.
YOKE_HD inline bool is_inner(std::uint32_t slot, std::uint32_t slots) {
  return slot - 1 < slots - outer_slots;
}

/// Consecutive samples, with their weights and their mask, either of which may be null.
struct Stretch {
  const std::byte* samples;
  const std::byte* weights;
  const std::byte* mask;
  std::uint64_t first;  ///< The index of the first, in all the data.
  std::uint32_t size;
};

/// Where the samples of each task are, and what goes with them.
struct TallyLayout {
  std::uint64_t first;
  std::uint64_t size;
  std::uint32_t task_size;
  std::uint32_t sample_bytes;
  std::uint32_t weight_bytes;  ///< These two are 0 where there is no such array.
  std::uint32_t mask_bytes;
  /// A task's input is its samples, its weights and its mask, each with room for a whole task.
  /// Otherwise it is the samples alone, and the other two are the plan's uses.
  bool interleaved;

  [[nodiscard]] YOKE_HD std::uint32_t bytes_per_sample() const {
    return sample_bytes + weight_bytes + mask_bytes;
  }
  [[nodiscard]] YOKE_HD std::uint64_t task_bytes() const {
    return std::uint64_t{task_size} * (interleaved ? bytes_per_sample() : sample_bytes);
  }

  /// `input` is the start of this task's, and `origin(use)` gives element 0 of one of the uses.
  template <class Origin>
  YOKE_HD Stretch stretch(std::uint64_t task, const std::byte* input, const Origin& origin) const {
    const Range items = items_of({task, task + 1}, task_size, size);
    const auto find = [&](unsigned use, std::uint32_t bytes, std::uint64_t bytes_before) {
      if (bytes == 0) return static_cast<const std::byte*>(nullptr);
      return interleaved ? input + task_size * bytes_before : origin(use) + items.begin * bytes;
    };
    return {input, find(0, weight_bytes, sample_bytes),
            find(weight_bytes != 0 ? 1 : 0, mask_bytes, sample_bytes + weight_bytes),
            first + items.begin, static_cast<std::uint32_t>(items.size())};
  }

  /// Takes up to `most` samples off the front of `rest`.
  YOKE_HD Stretch take(Stretch& rest, std::uint64_t most) const {
    Stretch front = rest;
    if (most < rest.size) front.size = static_cast<std::uint32_t>(most);
    const std::size_t count = front.size;
    rest = {rest.samples + count * sample_bytes, rest.weights + count * weight_bytes,
            rest.mask + count * mask_bytes, rest.first + count, rest.size - front.size};
    return front;
  }
};

/// Groups, in a form that a kernel can take.
struct GroupMap {
  std::uint64_t count;
  std::uint64_t run;  ///< With `ends`, the mean.
  const std::uint64_t* ends;
};

/// Follows the groups from sample to sample, with no division.
class GroupCursor {
 public:
  YOKE_HD GroupCursor(const GroupMap& groups, std::uint64_t sample) : groups_(groups) {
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
  std::uint64_t left_ = 0;
  std::uint32_t group_ = 0;
};

}  // namespace yoke::detail
