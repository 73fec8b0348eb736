// The times of a command's repetitions, and the report of a typical one.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "yoke/runtime.hpp"

namespace yoke::cli {

/// It keeps every time, but only an even sample of the reports, since there may be a million.
class Repetitions {
 public:
  explicit Repetitions(unsigned expected) : stride_(expected / 100 + 1) {
    seconds_.reserve(expected);
  }

  void add(Report report) {
    seconds_.push_back(report.seconds);
    if ((seconds_.size() - 1) % stride_ == 0) reports_.push_back(std::move(report));
  }

  /// The fastest first.
  [[nodiscard]] std::vector<double> seconds() const {
    std::vector<double> sorted = seconds_;
    std::ranges::sort(sorted);
    return sorted;
  }

  /// That which is nearest to the median.
  [[nodiscard]] const Report& typical() const {
    const double median = seconds()[seconds_.size() / 2];
    return *std::ranges::min_element(
        reports_, {}, [&](const Report& report) { return std::abs(report.seconds - median); });
  }

 private:
  std::size_t stride_;
  std::vector<double> seconds_;
  std::vector<Report> reports_;
};

}  // namespace yoke::cli
