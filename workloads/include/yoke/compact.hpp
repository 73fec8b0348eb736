// Removes the elements that equal a value, in place, and keeps the order of the rest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "yoke/runtime.hpp"
#include "yoke/scalar.hpp"
#include "yoke/strided.hpp"

namespace yoke {

namespace detail {
struct CompactionCore;
}

struct CompactOptions {
  /// Compared by value, so 0 drops -0.0 too. NaN drops every NaN. A float type rounds it; one that
  /// the type cannot hold is refused.
  Scalar drop{};
  std::uint64_t task_size =
      0;  ///< Elements in a task, up to 32 KiB of them; 0 suits it to the job.
};

/// The workload behind compact().
class Compaction {
 public:
  /// Throws InvalidArgument for bad options.
  Compaction(MutableView buffer, const CompactOptions& options);
  /// From `source` to another array of its type and size.
  Compaction(const Strided& source, MutableView target, const CompactOptions& options);
  Compaction(Compaction&&) = default;
  Compaction& operator=(Compaction&&) = default;

  /// Leaves these bits of an element out of the comparison, as a 16-bit float's sign must be.
  void ignore_bits(std::uint64_t bits);

  /// How many elements the last run kept.
  [[nodiscard]] std::uint64_t kept() const;

  struct State {
    std::vector<std::byte> saved;
  };

  [[nodiscard]] Plan plan() const;
  static State make_state(Side /*side*/) { return {}; }
  void cpu(const Claim& claim, State& state);
  static void merge(State& /*state*/) {}
  Kernel gpu(GpuContext& gpu);

 private:
  std::shared_ptr<detail::CompactionCore> core_;
};

struct CompactRun {
  std::uint64_t kept = 0;
  Report report{};
};

/// Moves the kept elements to the start of `buffer`. Those beyond are left with unspecified values.
CompactRun compact(Runtime& runtime, MutableView buffer, const CompactOptions& options = {},
                   const RunOptions& run = {});

/// Writes the kept elements to the start of `target`, which has the type and the size of `source`,
/// and lies apart from it.
CompactRun compact_into(Runtime& runtime, const Strided& source, MutableView target,
                        const CompactOptions& options = {}, const RunOptions& run = {});

namespace detail {
/// compact_into, after Compaction::ignore_bits.
CompactRun compact_ignoring(Runtime& runtime, const Strided& source, MutableView target,
                            const CompactOptions& options, std::uint64_t bits,
                            const RunOptions& run);
}  // namespace detail

/// The same result by a plain loop on one thread, from host memory to other host memory that has
/// room for all of `values`. Returns how many it kept.
namespace reference {
std::uint64_t compact(View values, MutableView kept, const CompactOptions& options = {});
}

}  // namespace yoke
