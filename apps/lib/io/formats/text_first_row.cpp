#include "io/formats/text_first_row.hpp"

#include <algorithm>

#include "io/base/message.hpp"
#include "io/formats/text_number.hpp"

namespace yoke::io {
namespace {

bool is_value(std::string_view cell) { return is_number(cell) || marks_missing_value(cell); }

bool starts_as_number(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of("+-.($<>~"), cell.size()));
  const bool full_width_digit = cell >= "\xef\xbc\x90" && cell < "\xef\xbc\x9a";
  return full_width_digit || (cell >= "0" && cell < ":");
}

/// Fixed-width numbers may touch, as in 1.50-312.62, or overflow into stars.
bool is_fixed_width_data(const Row& row, const Row& sound) {
  const std::string& text = row.text;
  return text.find_first_not_of("0123456789.+-eEdD* \t") == std::string::npos &&
         text.find_first_of("0123456789") != std::string::npos &&
         (text.size() == sound.text.size() ||
          (text.find('.') != std::string::npos &&
           text.find('-', text.find('.')) != std::string::npos));
}

/// Whether the filled cells of a row above a table of `width` columns are a damaged row of it.
bool is_damaged_data(const Cells& cells, std::size_t width, bool under_header) {
  if (cells.empty()) return false;
  if (std::ranges::all_of(cells, is_value)) return true;
  const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells, is_number));
  if (cells.size() == width) return numbers != 0 || std::ranges::all_of(cells, starts_as_number);
  return numbers >= width || 2 * numbers > cells.size() || (under_header && is_number(cells[0]));
}

/// The filled cells of each row, in the columns that are to be read.
std::vector<Cells> cells_to_read(const TableHead& head, const std::vector<std::size_t>& chosen) {
  const std::vector<std::size_t> labels = chosen.empty() ? label_columns(head) : chosen;
  std::vector<Cells> rows;
  for (const Cells& all : head.cells) {
    Cells& cells = rows.emplace_back();
    for (std::size_t column = 0; column < all.size(); ++column) {
      const bool listed = std::ranges::count(labels, column) != 0;
      if (!all[column].empty() && listed != chosen.empty()) cells.push_back(all[column]);
    }
  }
  return rows;
}

/// The first row that the header's own numbers cannot be: those of "country,2020,2021".
std::size_t below_numbered_header(const TableHead& head, std::size_t top) {
  if (top + 1 >= head.cells.size()) return top;
  const Cells& cells = head.cells[top];
  if (cells.size() < 2 || is_value(cells[0])) return top;
  const auto names = std::span(cells).subspan(1);
  if (cells[0].empty() && !head.cells[top + 1].at(0).empty()) {
    // pandas numbers unnamed columns from 0. Others are years.
    const bool is_header = names.size() == 1
                               ? names[0] == "0"
                               : counts_up(names) && (names[0] == "0" || names[0].size() == 4);
    return is_header ? top + 1 : top;
  }
  if (cells[0].empty() || !counts_up(names)) return top;
  refuse_cell(head.rows[top].number, 1,
              fmt::format("{} is not a number, and the row may be a header or data; give "
                          "--skip-rows {} or --skip-rows {}",
                          excerpt(cells[0]), head.rows[top].number, head.rows[top].number - 1));
}

/// Whether a row has the shape of the sound one, and a number or nothing where its data should be.
bool has_gaps(const TableHead& head, const Cells& read, std::size_t row, std::size_t sound,
              bool under_header) {
  const Cells& all = head.cells[row];
  return all.size() == head.cells[sound].size() &&
         (std::ranges::any_of(all, is_number) ||
          (read.empty() && (under_header || filled_width(all) == 0)));
}

struct Above {
  std::size_t first;   ///< The first row that is damaged data.
  std::size_t header;  ///< The first that could be a header.
};

/// Goes through the rows from `top` down to the `sound` one, which stands for "none".
Above look_above(const TableHead& head, const std::vector<Cells>& rows, std::size_t top,
                 std::size_t sound) {
  const std::size_t model = std::min(sound, rows.size() - 1);
  const std::size_t width = rows[model].size();
  Above found{sound, sound};
  for (std::size_t index = top; index < sound; ++index) {
    const Cells& cells = rows[index];
    const bool under_header = found.header < index;
    const bool is_data = is_fixed_width_data(head.rows[index], head.rows[model]);
    if (is_data || is_damaged_data(cells, width, under_header)) {
      found.first = std::min(found.first, index);
      if (is_data || under_header || is_value(cells[0])) break;
    } else if (cells.size() == width) {
      // Rows such as "Samples,20" are notes, not data, if the header comes after them.
      if (width > 1) found.first = sound;
      found.header = std::min(found.header, index);
    }
  }
  return found;
}

}  // namespace

std::size_t find_first_row(const TableHead& head, const ChosenColumns& chosen) {
  const std::vector<Cells> rows = cells_to_read(head, chosen.columns);
  const std::size_t top =
      chosen.earliest_row != 0 ? chosen.earliest_row : below_numbered_header(head, 0);
  std::size_t sound = top;
  while (sound < rows.size() &&
         (rows[sound].empty() || !std::ranges::all_of(rows[sound], is_number))) {
    ++sound;
  }
  const std::size_t model = std::min(sound, rows.size() - 1);
  const std::size_t width = rows[model].size();

  auto [first, header] = look_above(head, rows, top, sound);
  if (first == rows.size()) {
    refuse_cell(head.rows.back().number, chosen.columns.empty() ? 1 : chosen.columns[0] + 1,
                excerpt(chosen.columns.empty() || rows.back().empty() ? head.rows.back().text
                                                                      : rows.back()[0]) +
                    " is not a number, and no row of numbers comes before it");
  }
  const auto follows = [&](std::size_t row) {
    return row > top && head.rows[row - 1].number + 1 == head.rows[row].number;
  };
  while (follows(first) && has_gaps(head, rows[first - 1], first - 1, model, header + 1 < first))
    --first;
  // In a single column, nothing tells a title and a header from a header and a bad first value.
  const bool two_labels = width == 1 && first == sound && follows(first) && follows(first - 1) &&
                          !rows[first - 2].empty() &&
                          !head.rows[first - 2].text.starts_with("sep=");
  return two_labels ? first - 1 : first;
}

}  // namespace yoke::io
