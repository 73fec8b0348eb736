// The general form of counting: with weights, a mask or groups, and by bins or by digits.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "histogram/slots.hpp"
#include "histogram/tally_map.hpp"
#include "yoke/histogram.hpp"

namespace yoke::detail {

class TallyWorker;

/// Whether a plain count of all the samples will not do.
bool is_selective(const Selection& selection);
/// Throws InvalidArgument unless the selection suits the samples.
void validate(View samples, const Selection& selection);

/// A workload. Its table has a row of slots for each group: below, the bins or digits, above, NaN.
/// They are doubles, which count exactly up to 2^53.
struct Tally {
  /// `by` must outlive it, and so must the prefixes.
  Tally(View all, const Selection& chosen, std::uint64_t task_size, const Slots& by,
        const Edges& edges);
  Tally(View all, const Selection& chosen, const DigitMap& by);

  [[nodiscard]] GroupMap group_map() const;

  [[nodiscard]] Plan plan() const;
  void before_run();
  std::shared_ptr<TallyWorker> make_state(Side side);
  void cpu(const Claim& claim, std::shared_ptr<TallyWorker>& worker) const;
  static void merge(std::shared_ptr<TallyWorker>& worker);
  Kernel gpu(GpuContext& gpu);

  View samples;
  Selection selection;
  TallyLayout layout;
  const Slots* slots = nullptr;  ///< Null if it counts by digits.
  /// The place in a row of each of those slots, unless it is the same.
  std::vector<std::uint32_t> places{};
  DigitMap digits{};
  std::uint32_t row_size;
  std::vector<double> table;
};

}  // namespace yoke::detail
