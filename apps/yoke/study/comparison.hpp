// Times several variants of a kernel at several sizes, for a table, JSON and a chart.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "study/study.hpp"

namespace yoke::study {

/// The runtime's GPU. Throws Unsupported, naming `study`, unless it has just one and that is real.
GpuInfo require_real_gpu(Runtime& runtime, std::string_view study);

struct Comparison {
  struct Row {
    std::uint64_t size = 0;
    std::vector<double> seconds{};  ///< One for each variant.
    std::vector<double> spreads{};  ///< The same, unless each was run once.
  };

  std::string title{};
  std::string subtitle{};
  std::string variant_name{};  ///< What a variant is: "strategy", say.
  std::string size_name{};     ///< What a size counts: "blocks", say.
  /// With this, the table and the chart give rates as well as times.
  std::uint64_t bytes_per_item = 0;
  std::vector<std::string> variants{};
  std::vector<Row> rows{};

  /// Adds a row of the medians of `seconds(variant)` over --reps, after --warmup. The variants take
  /// turns, so that a drift in the GPU's clock falls on all alike.
  void measure(const StudyRequest& request, std::uint64_t size,
               const std::function<double(std::size_t variant)>& seconds);
  /// The JSON has the rows after the fields of `json`.
  [[nodiscard]] StudyResult report(cli::Json json) const;
};

}  // namespace yoke::study
