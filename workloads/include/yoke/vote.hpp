// One answer for each 32 elements, as a warp's vote gives it. A nonzero element, or NaN, is true.
#pragma once

#include <cstdint>
#include <vector>

#include "yoke/runtime.hpp"

namespace yoke {

inline constexpr unsigned vote_group_size = 32;

/// How many answers `elements` have. A partial last group counts only its own elements.
constexpr std::uint64_t vote_groups(std::uint64_t elements) {
  return task_count(elements, vote_group_size);
}

enum class VoteOp : std::uint8_t {
  any,     ///< 1 if any element of the group is true, or else 0.
  all,     ///< 1 if all are.
  ballot,  ///< Bit i is set if element i is true.
};

struct VoteOptions {
  VoteOp op = VoteOp::ballot;
  bool jit = false;             ///< Compiles the kernel with NVRTC, if a GPU takes part.
  std::uint64_t task_size = 0;  ///< Elements in a task, rounded up to whole groups; 0 for 64 KiB.
};

/// The workload behind vote().
class Vote {
 public:
  /// Throws InvalidArgument unless `groups` is vote_groups(values.size) elements of u32, apart
  /// from `values`.
  Vote(View values, MutableView groups, const VoteOptions& options);

  [[nodiscard]] Plan plan() const;
  void cpu(const Claim& claim) const;
  Kernel gpu(GpuContext& gpu) const;

 private:
  View values_;
  MutableView groups_;
  VoteOp op_;
  bool jit_;
  std::uint64_t task_groups_;
};

struct VoteRun {
  std::vector<std::uint32_t> groups{};
  Report report{};
};

VoteRun vote(Runtime& runtime, View values, const VoteOptions& options = {},
             const RunOptions& run = {});

/// The same result by a plain loop on one thread, from host memory.
namespace reference {
std::vector<std::uint32_t> vote(View values, const VoteOptions& options = {});
}

}  // namespace yoke
