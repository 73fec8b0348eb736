// A row of totals would be counted twice. Nothing proves that a row is one, so a likely one is
// refused.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "io/formats/text_scan.hpp"

namespace yoke::io {

bool is_word_for_total(std::string_view label);

/// Whether a row's label, such as "Total", is enough to refuse it. Most start as no such word does.
inline bool names_total(std::string_view label) {
  return !label.empty() && label[0] >= 'G' && is_word_for_total(label);
}

[[noreturn]] void refuse_total(std::uint64_t line);

/// Follows the weaker signs, such as a missing label, which count only if the row adds up those
/// above it. It adds the rows in order, so that its sums do not depend on the chunks.
class TotalSearch {
 public:
  explicit TotalSearch(const TablePlan& plan);

  /// `above` are the facts of all the chunks before it.
  void take(const ChunkScan& scan, const TableFacts& above);
  /// At the end of the table.
  void check_last_row() const;

 private:
  std::vector<std::uint64_t> add(const ChunkScan& scan, std::uint64_t first);

  const TablePlan& plan_;
  /// For each column of each array, from the first row with a label on.
  std::vector<std::vector<double>> sums_;
  std::uint64_t total_if_last_ = 0;
};

}  // namespace yoke::io
