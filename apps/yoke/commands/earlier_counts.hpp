// The file of `hist --add-to`.
#pragma once

#include <string>
#include <vector>

#include "yoke/histogram.hpp"

namespace yoke::cli {

class EarlierCounts {
 public:
  /// Throws InvalidArgument unless it is a CSV as `hist -o` writes one.
  explicit EarlierCounts(std::string path);

  /// Throws InvalidArgument unless they have the same edges and groups, and both or neither has
  /// weights.
  [[nodiscard]] HistogramResult plus(HistogramResult histogram) const;

 private:
  struct Bin {
    long double group = 0;
    long double lo = 0;
    long double hi = 0;
    long double total = 0;
  };

  [[noreturn]] void refuse(const std::string& cause) const;

  std::string path_;
  bool has_sums_ = false;
  std::vector<Bin> bins_;
};

}  // namespace yoke::cli
