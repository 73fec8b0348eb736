#include "io/formats/text_totals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "io/base/message.hpp"

namespace yoke::io {

bool is_word_for_total(std::string_view label) {
  constexpr std::array<std::string_view, 5> words{"total", "totals", "subtotal", "grand total",
                                                  "sum"};
  return std::ranges::any_of(words, [&](std::string_view word) {
    const bool ends_there =
        label.size() == word.size() || (label.size() > word.size() && label[word.size()] == ':');
    return ends_there && (label[0] | ' ') == word[0] &&
           lower_case(label.substr(0, word.size())) == word;
  });
}

void refuse_total(std::uint64_t line) {
  refuse("row {} may be a total of the others; delete it if it is, or give it another label", line);
}

TotalSearch::TotalSearch(const TablePlan& plan) : plan_(plan) {
  for (const TableArray& array : plan.arrays) sums_.emplace_back(array.columns.size());
}

/// Adds the rows from `first` on. It gives those in which a cell is the sum of the cells above it.
std::vector<std::uint64_t> TotalSearch::add(const ChunkScan& scan, std::uint64_t first) {
  std::vector<std::uint8_t> flags(scan.facts.rows);
  const std::span adds_up(flags);
  for (std::size_t array = 0; array < sums_.size(); ++array) {
    const CellValues& values = scan.values[array];
    const std::size_t width = sums_[array].size();
    for (std::size_t place = 0; place < width; ++place) {
      double sum = sums_[array][place];
      for (std::uint64_t row = first; row < adds_up.size(); ++row) {
        const CellValue cell = values[row * width + place];
        if (cell.kind == CellValue::Kind::missing) continue;
        const auto value = cell.as<double>();
        // The cells may have been rounded after they were added.
        if (std::abs(value - sum) < 0.01 * std::abs(value)) adds_up[row] = 1;
        sum += value;
      }
      sums_[array][place] = sum;
    }
  }
  std::vector<std::uint64_t> found;
  for (std::uint64_t row = first; row < adds_up.size(); ++row) {
    if (adds_up[row] != 0) found.push_back(row);
  }
  return found;
}

void TotalSearch::take(const ChunkScan& scan, const TableFacts& above) {
  const auto mentions_total = [](std::string_view text) {
    return std::ranges::any_of(cells_of(text, ' '), names_total);
  };
  const std::uint64_t rows = scan.facts.rows;
  if (rows == 0 || (!above.has_labels && !scan.facts.has_labels)) return;
  bool last_adds_up = false;
  // Few rows add up, so their labels are not kept, but cut anew.
  RowCutter cutter(scan.chunk, plan_.dialect.top.back().number, scan.before);
  for (const std::uint64_t row : add(scan, above.has_labels ? 0 : scan.unlabelled)) {
    if (above.rows + row < 2) continue;
    const ChunkScan::Place place =
        std::ranges::upper_bound(scan.places, row, {}, &ChunkScan::Place::row)[-1];
    const std::uint64_t line = place.line + row - place.row;
    while (cutter.next() && cutter.so_far.row.number < line) {
    }
    if (std::ranges::any_of(cells_of(cutter.text(), plan_.dialect.separator), mentions_total))
      refuse_total(line);
    last_adds_up = row + 1 == rows;
  }
  // pandas labels its margins "All", and they may be means.
  const bool is_likely =
      scan.last_label == "All" || (last_adds_up && !plan_.is_read(0) && scan.last_starts_empty);
  total_if_last_ = is_likely ? scan.facts.last_line : 0;
}

void TotalSearch::check_last_row() const {
  if (total_if_last_ != 0) refuse_total(total_if_last_);
}

}  // namespace yoke::io
