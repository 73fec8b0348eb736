// The times of several variants at several sizes, as a table, as JSON and as a chart.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/run/json.hpp"

namespace yoke::study {

struct Comparison {
  struct Row {
    std::uint64_t size = 0;
    std::vector<double> seconds{};  ///< One for each variant.
  };

  std::string title{};
  std::string subtitle{};
  std::string size_name{};  ///< What a size counts: "blocks", say.
  /// With this, the table and the chart give rates as well as times.
  std::uint64_t bytes_per_item = 0;
  std::vector<std::string> variants{};
  std::vector<Row> rows{};

  [[nodiscard]] std::string text() const;
  /// An object for each size and variant, with the variant's name under `variant_key`.
  [[nodiscard]] cli::Json json(const std::string& variant_key) const;
  [[nodiscard]] std::string svg() const;
};

}  // namespace yoke::study
