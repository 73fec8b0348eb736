// Which samples of an array count, for how much, and towards what.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "yoke/options.hpp"
#include "yoke/strided.hpp"

namespace yoke {

/// Sample i belongs to group `i / run % count`. For an image of h rows, w columns and c channels,
/// the channels are `{c}`, the columns `{w, c}` and the rows `{h, w * c}`.
struct Groups {
  std::uint64_t count = 1;
  std::uint64_t run = 1;
  /// For groups that follow one another and differ in size, in place of `run`: where each ends.
  std::vector<std::uint64_t> ends{};
};

inline constexpr unsigned max_weights = 16;

struct Selection {
  std::optional<Strided> weights{};  ///< One for each sample, of any type.
  std::optional<Strided> mask{};     ///< A byte for each sample. Those with 0 are left out.
  Groups groups{};                   ///< Each gets a result of its own.
  /// For a piece of a larger data set: where it starts there, which its groups depend on.
  std::uint64_t first = 0;
  /// These stream weights and a mask with null data, as RunOptions::read_input does the samples.
  const InputReader* read_weights = nullptr;
  const InputReader* read_mask = nullptr;
  /// For a histogram with `weights`: others, each of which gets sums of its own in the same pass.
  std::vector<Strided> more_weights{};
};

}  // namespace yoke
