#include "histogram/short_groups.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <string>

#include "histogram/edges.hpp"
#include "reduce/arithmetic.hpp"

namespace yoke::detail {
namespace {

constexpr std::uint64_t most_group_samples = 1 << 15;
constexpr std::uint64_t least_counted_bytes = 128;
constexpr std::uint64_t short_task_samples = 1 << 13;
// A block's sort takes more steps for each sample, and its keys must fit the shared memory of any
// GPU.
constexpr std::uint64_t most_block_samples = 1 << 13;
constexpr std::uint64_t most_block_bytes = 32 << 10;
constexpr std::uint64_t usual_block_samples = 1 << 10;

/// Puts the key of each of the ascending `ranks` in its place. A step splits the keys by one bit,
/// in a loop that has no branch to mispredict.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than a key has bits.
void place_ranks(std::uint64_t* keys, Range part, std::span<const std::uint64_t> ranks) {
  if (ranks.empty()) return;
  if (part.size() <= 8) return std::sort(keys + part.begin, keys + part.end);
  std::uint64_t differing = 0;
  for (std::uint64_t at = part.begin; at < part.end; ++at) differing |= keys[at] ^ keys[part.begin];
  if (differing == 0) return;
  const std::uint64_t bit = std::bit_floor(differing);
  std::uint64_t middle = part.begin;
  for (std::uint64_t at = part.begin; at < part.end; ++at) {
    const std::uint64_t key = keys[at];
    keys[at] = keys[middle];
    keys[middle] = key;
    middle += (key & bit) == 0 ? 1 : 0;
  }
  const std::size_t low = std::ranges::lower_bound(ranks, middle) - ranks.begin();
  place_ranks(keys, {part.begin, middle}, ranks.first(low));
  place_ranks(keys, {middle, part.end}, ranks.subspan(low));
}

/// Puts the byte of each of the `ranks` in `results`. To count them is quicker than a few splits,
/// unless they are few.
void pick_bytes(std::span<const std::byte> bytes, KeyCode code,
                std::span<const std::uint64_t> ranks, std::uint8_t* results) {
  // Equal neighbours would wait for each other in one table.
  constexpr std::size_t ways = 4;
  static_assert(most_group_samples <= std::numeric_limits<std::uint16_t>::max());
  std::array<std::array<std::uint16_t, 256>, ways> counts{};
  const auto count = [&](std::size_t way) {
    ++counts[way][code.key(std::to_integer<std::uint8_t>(bytes[way]))];
  };
  for (; bytes.size() >= ways; bytes = bytes.subspan(ways)) {
    for (std::size_t way = 0; way < ways; ++way) count(way);
  }
  for (std::size_t way = 0; way < bytes.size(); ++way) count(way);
  auto& up_to = counts[0];
  for (std::size_t way = 1; way < ways; ++way)
    std::ranges::transform(up_to, counts[way], up_to.begin(), std::plus<std::uint16_t>{});
  std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
  for (const std::uint64_t rank : ranks) {
    const auto is_below = [last = static_cast<std::uint16_t>(rank)](std::uint16_t so_far) {
      return so_far <= last;
    };
    *results++ = code.bits_of(static_cast<std::uint8_t>(std::ranges::count_if(up_to, is_below)));
  }
}

}  // namespace

bool ShortGroups::suits(const Strided& samples, const Selection& selection, const RunOptions& run) {
  const auto& [count, length, ends] = selection.groups;
  const bool follow_on =
      count == 1 || (ends.empty() && selection.first == 0 && samples.size % count == 0 &&
                     samples.size / count == length);
  const bool may_use_cpu_alone =
      run.policy == Policy::cpu || (run.policy == Policy::automatic && !run.alpha);
  const std::uint64_t most =
      samples.on_device ? std::min(most_block_samples, most_block_bytes / size_of(samples.dtype))
                        : most_group_samples;
  return follow_on && (may_use_cpu_alone || samples.on_device) && samples.array == nullptr &&
         !selection.weights && !selection.mask && samples.size != 0 && samples.size / count <= most;
}

ShortGroups::ShortGroups(const Strided& samples, std::span<const double> percents,
                         std::uint64_t groups, MutableView results)
    : feed_(samples),
      groups_(groups),
      length_(samples.size / groups),
      task_groups_(samples.on_device ? task_count(usual_block_samples, std::bit_ceil(length_))
                                     : task_count(short_task_samples, length_)),
      results_(results) {
  validate_percents(percents, groups);
  for (const double percent : percents) {
    const double reach = weight_to_reach(percent, static_cast<double>(length_), false);
    ranks_.push_back(std::clamp<std::uint64_t>(static_cast<std::uint64_t>(reach), 1, length_) - 1);
  }
  ascending_ = ranks_;
  std::ranges::sort(ascending_);
  feed_.place(true, results_use_, task_groups_ * length_);
}

Plan ShortGroups::plan() const {
  Plan plan{.name = "percentiles",
            .variant = "short",
            .tasks = task_count(groups_, task_groups_),
            .task_bytes = task_groups_ * length_ * feed_.bytes_each()};
  feed_.add_to(plan);
  plan.uses.push_back(overwrite(results_).per_task(task_groups_ * ranks_.size()));
  return plan;
}

void ShortGroups::cpu(const Claim& claim, State& state) const {
  const std::byte* from = feed_.of(claim, state.packed);
  const Range groups = items_of(claim.tasks(), task_groups_, groups_);
  const DType dtype = feed_.elements().dtype;
  if (size_of(dtype) == 1 && length_ >= least_counted_bytes) {
    for (std::uint64_t group = groups.begin; group < groups.end; ++group, from += length_) {
      pick_bytes({from, length_}, KeyCode(dtype), ranks_,
                 claim.data<std::uint8_t>(results_use_) + group * ranks_.size());
    }
    return;
  }
  state.keys.resize(length_);
  dispatch(dtype, [&]<class T>(T) {
    const KeyCode code(dtype_of<T>());
    for (std::uint64_t group = groups.begin; group < groups.end; ++group) {
      bool has_nan = false;
      for (std::uint64_t& key : state.keys) {
        T sample;
        std::memcpy(&sample, std::exchange(from, from + sizeof(T)), sizeof(T));
        has_nan |= std::isnan(sample);
        key = code.key(std::bit_cast<WordOf<T>>(sample));
      }
      if (!has_nan) place_ranks(state.keys.data(), {0, length_}, ascending_);
      T* const results = claim.data<T>(results_use_) + group * ranks_.size();
      for (std::size_t which = 0; which < ranks_.size(); ++which) {
        const auto key = static_cast<WordOf<T>>(state.keys[ranks_[which]]);
        results[which] =
            has_nan ? std::numeric_limits<T>::quiet_NaN() : std::bit_cast<T>(code.bits_of(key));
      }
    }
  });
}

}  // namespace yoke::detail
