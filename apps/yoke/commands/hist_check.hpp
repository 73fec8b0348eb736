// What `hist --verify` compares with.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "yoke/histogram.hpp"
#include "yoke/plugin.hpp"

namespace yoke::cli {

class HistCheck {
 public:
  HistCheck(plugin::Host& host, HistogramOptions options);

  /// Empty if there is none. Sums of weights may differ by what the order of adding allows.
  [[nodiscard]] std::string mismatch(const HistogramResult& got) const;

 private:
  HistogramResult expected_;
  HistogramResult sizes_;  ///< The same with the size of each weight.
  std::uint64_t samples_;
  bool spans_samples_;
};

/// The same for a joint histogram of these axes, which lie in host memory.
std::string joint_mismatch(std::vector<HistogramAxis> axes, const Selection& selection,
                           const JointHistogram& got);

/// It holds all the samples in memory.
std::string percentile_mismatch(plugin::Host& host, std::span<const double> percents,
                                std::span<const Scalar> got);

}  // namespace yoke::cli
