#include "io/formats/text_head.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <span>

#include "io/base/message.hpp"
#include "io/formats/text_number.hpp"

namespace yoke::io {
namespace {

using Columns = std::vector<std::size_t>;

std::string_view cell_at(const Cells& cells, std::size_t column) {
  return column < cells.size() ? cells[column] : "";
}

/// -1 for a cell that is anything else.
std::int64_t natural_number(std::string_view cell) {
  const std::optional<Number> number = parse_number(cell, '.');
  return number && number->whole ? number->value.to<std::int64_t>().value_or(-1) : -1;
}

/// Such as "12 kg", "$5" or "#DIV/0!", which are bad values and not names.
bool starts_as_number(std::string_view cell) {
  if (cell.starts_with('#')) return true;
  cell.remove_prefix(std::min(cell.find_first_not_of("+-.($<>~ \u20ac\u00a3"), cell.size()));
  return (cell >= "0" && cell < ":") || (cell >= "\uff10" && cell < "\uff1a");
}

/// Columns count from 0, and rows are indices into `rows_`.
class TableHead {
 public:
  TableHead(const std::vector<TextRow>& rows, char separator) : rows_(rows), separator_(separator) {
    for (const TextRow& row : rows) split_cells(row.text, separator, cells_.emplace_back());
    const Cells& last = cells_.back();
    const bool has_data = std::ranges::any_of(last, is_number);
    for (std::size_t column = 0; column < last.size(); ++column) {
      const auto has_number = [&](const Cells& row) { return is_number(cell_at(row, column)); };
      const bool is_label =
          has_data && !is_value(last[column]) && std::ranges::none_of(cells_, has_number);
      (is_label ? labels_ : data_).push_back(column);
    }
  }

  struct Named {
    Columns columns;
    std::size_t next_row;  ///< The one under their names.
  };

  /// Finds columns by their numbers from 1, or by their names in a header or a comment above
  /// row `end`.
  [[nodiscard]] std::optional<Named> find(std::span<const std::string> wanted,
                                          std::size_t end) const {
    if (const auto found = columns_in({}, wanted)) return Named{*found, 0};
    for (std::size_t row = 0; row <= end && row < rows_.size(); ++row) {
      for (const std::string& comment : rows_[row].comments) {
        if (const auto found = columns_in(cells_of(comment, separator_), wanted))
          return Named{*found, row};
      }
      if (row == end) break;
      if (const auto found = columns_in(cells_[row], wanted)) return Named{*found, row + 1};
    }
    return std::nullopt;
  }

  /// Those of --columns.
  Columns choose(std::span<const std::string> wanted) {
    if (const std::optional<Named> found = find(wanted, rows_.size())) {
      top_ = found->next_row;
      return data_ = found->columns;
    }
    const std::size_t width = cells_.back().size();
    const auto header =
        std::ranges::find_if(cells_, [&](const Cells& row) { return row.size() + 1 >= width; });
    std::vector<std::string> names(std::min<std::size_t>(header->size(), 20));
    std::ranges::transform(std::span(*header).first(names.size()), names.begin(), excerpt);
    refuse("no header names all of --columns {}; its columns are 1 to {}, and begin with {}",
           fmt::to_string(fmt::join(wanted, ",")), width, fmt::to_string(fmt::join(names, ", ")));
  }

  /// The data starts at the first row of values, or at a row above it that resembles one.
  [[nodiscard]] std::size_t first_row() const {
    std::size_t sound = top_;
    while (sound < rows_.size() && !is_sound(sound)) ++sound;
    const Cells& model = cells_[std::min(sound, rows_.size() - 1)];
    std::size_t under_header = sound;
    while (under_header > top_ && !is_header(under_header - 1, model)) --under_header;

    for (std::size_t row = top_; row < sound; ++row) {
      const Cells& cells = cells_[row];
      const bool as_wide = cells.size() == model.size();
      // In one column, nothing tells a title and a header from a header and a bad value.
      const bool second_name = model.size() == 1 && row + 1 == sound && follows(row) &&
                               follows(sound) && filled_width(cells_[row - 1]) == 1;
      if (second_name || (row < under_header ? as_wide && is_number(cells[0])
                                             : resembles_data(row, as_wide, under_header != 0))) {
        return row;
      }
    }
    if (sound < rows_.size())
      return under_header == 0 && is_numbered_header(sound) ? sound + 1 : sound;
    refuse_cell(rows_.back().number, data_.front() + 1,
                excerpt(cell_at(cells_.back(), data_.front())) +
                    " is not a number, and no row of numbers comes before it");
  }

  /// How many columns at the left have no name in the header above row `first`. pandas leaves
  /// their cells empty, and reads those back as "Unnamed: 0". R gives them no cell.
  [[nodiscard]] std::size_t index_columns(std::size_t first, bool start_was_given) const {
    const Cells& header = cells_[first - 1];
    const Cells& row = cells_[first];
    const auto is_unnamed = [](auto name) { return name.empty() || name.starts_with("Unnamed: "); };
    const auto named = std::ranges::find_if_not(header, is_unnamed);
    const std::size_t unnamed = named - header.begin();
    if (unnamed != 0) {
      // A title among empty cells is no header.
      const auto names = std::ranges::count_if(header, [](auto name) { return !name.empty(); });
      const bool is_header = filled_width(header) >= filled_width(row) && named != header.end() &&
                             static_cast<std::size_t>(names) + unnamed >= filled_width(header);
      return is_header && !cell_at(row, unnamed - 1).empty() ? unnamed : 0;
    }
    const bool is_short =
        header.size() + 1 == filled_width(row) && std::ranges::count(header, "") == 0;
    if (!is_short || !follows(first) || row[0].empty()) return 0;
    const std::string& text = rows_[first].text;
    if (!is_value(row[0]) || (text.starts_with('"') && std::ranges::count(text, '"') == 2))
      return 1;
    // One cell over two columns is more often a title, unless the first column counts.
    const std::int64_t number = natural_number(row[0]);
    const bool counts =
        first + 1 < rows_.size() && natural_number(cells_[first + 1][0]) - 1 == number;
    if (start_was_given || number < 0 || (header.size() == 1 && !counts)) return 0;
    refuse(
        "the header in row {} has one cell fewer than the rows, so column 1 may be an index; give "
        "--columns {} to leave it out, or --columns {} to count it",
        rows_[first - 1].number, listed(1), listed(0));
  }

  /// Those after the index that have a value, or a name in a header that names all the others.
  [[nodiscard]] Columns data_columns(std::size_t first, std::size_t index) const {
    for (const std::size_t column : labels_) {
      if (column < index || cell_at(cells_[first], column).empty()) continue;
      refuse_cell(rows_[first].number, column + 1,
                  fmt::format("{} is not a number; if the column holds labels, give --columns {}",
                              excerpt(cells_[first][column]), listed(index)));
    }
    Columns filled;
    Columns named;
    for (std::size_t column = index; column < cells_[first].size(); ++column) {
      const auto fills = [&](const Cells& row) { return !cell_at(row, column).empty(); };
      if (std::ranges::any_of(std::span(cells_).subspan(first), fills)) filled.push_back(column);
      if (first > 0 && fills(cells_[first - 1])) named.push_back(column);
    }
    return std::ranges::includes(named, filled) ? named : filled;
  }

 private:
  [[nodiscard]] bool follows(std::size_t row) const {
    return row > 0 && row < rows_.size() && rows_[row - 1].number + 1 == rows_[row].number;
  }

  /// A row's filled cells in the columns that are read.
  [[nodiscard]] Cells data_cells(std::size_t row) const {
    Cells cells;
    for (const std::size_t column : data_) cells.push_back(cell_at(cells_[row], column));
    std::erase(cells, "");
    return cells;
  }

  [[nodiscard]] bool is_sound(std::size_t row) const {
    const Cells cells = data_cells(row);
    return !cells.empty() && std::ranges::all_of(cells, is_value);
  }

  [[nodiscard]] bool is_header(std::size_t row, const Cells& model) const {
    return filled_width(cells_[row]) >= filled_width(model) &&
           std::ranges::none_of(cells_[row], is_number) &&
           !std::ranges::all_of(data_cells(row), starts_as_number);
  }

  [[nodiscard]] bool resembles_data(std::size_t row, bool as_wide, bool has_header) const {
    const Cells& cells = cells_[row];
    if (has_header)
      return as_wide || rows_[row].text.find_first_of("0123456789") != std::string::npos;
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells, is_number));
    const Cells data = data_cells(row);
    return (as_wide && numbers != 0) || 2 * numbers > cells.size() || filled_width(cells) == 0 ||
           (!data.empty() && starts_as_number(data[0]));
  }

  /// Whether a row of numbers with no header above it names the columns. Only a count after an
  /// empty corner proves that. Where it is merely likely, the user must say.
  [[nodiscard]] bool is_numbered_header(std::size_t row) const {
    if (row + 1 == rows_.size()) return false;
    const Cells& top = cells_[row];
    const bool has_corner = top[0].empty() && !cells_[row + 1][0].empty() &&
                            std::ranges::all_of(std::span(top).subspan(1), is_number);
    const bool counts = counts_columns(row);
    if (counts && top[0].empty()) return true;
    if (!counts && !has_corner && !is_whole_over_fractions(row)) return false;
    refuse_cell(rows_[row].number, 1,
                fmt::format("{} may be a header or data; give --skip-rows {} if it is a header, or "
                            "--skip-rows {} if it is data",
                            excerpt(rows_[row].text), rows_[row].number, rows_[row].number - 1));
  }

  /// Whole numbers that rise or fall, or a lone 0 or year, with no whole number under them.
  [[nodiscard]] bool is_whole_over_fractions(std::size_t row) const {
    std::vector<std::int64_t> names;
    for (const std::string_view cell : data_cells(row)) names.push_back(natural_number(cell));
    if (names.front() > names.back()) std::ranges::reverse(names);
    const std::int64_t least = names.front();
    if (least < 0 || std::ranges::adjacent_find(names, std::greater_equal()) != names.end() ||
        (names.size() == 1 && least != 0 && (least <= 1800 || least > 2200)) ||
        (cells_[row].size() > 1 && names.size() == 1 && least == 0)) {
      return false;
    }
    bool has_fraction = false;
    for (std::size_t below = row + 1; below < rows_.size(); ++below) {
      for (const std::string_view cell : data_cells(below)) {
        const std::optional<Number> number = parse_number(cell, '.');
        if (number && number->whole) return false;
        has_fraction |= is_number(cell) && cell.find_first_of(".,") != cell.npos;
      }
    }
    return has_fraction;
  }

  /// Whether it counts 0, 1, 2 as pandas' names do, or by years.
  [[nodiscard]] bool counts_columns(std::size_t row) const {
    const Cells& top = cells_[row];
    const std::size_t corner = is_number(top[0]) ? 0 : 1;
    const std::int64_t start = natural_number(cell_at(top, corner));
    if (start < 0 || start > 2200) return false;
    std::int64_t next = start;
    for (std::size_t column = corner; column < filled_width(top); ++column) {
      if (natural_number(top[column]) != next++) return false;
    }
    const bool is_usual = start == 0 || (start > 1800 && next > start + 1);
    if (top[0].empty()) return is_usual && !cells_[row + 1][0].empty();
    // A lone 0 is odd only over fractions. A count that goes on in the next row is data.
    const auto has_point = [](const TextRow& one) {
      return one.text.find('.') != std::string::npos;
    };
    const bool is_odd = next == start + 1
                            ? std::ranges::all_of(std::span(rows_).subspan(row + 1), has_point)
                            : natural_number(cell_at(cells_[row + 1], corner)) != next;
    // "0 1" is how a list of a graph's edges starts.
    return is_usual && is_odd && (separator_ != ' ' || top.size() != 2);
  }

  /// None unless `header` has all the names. One that is a cell short has no name for the index.
  [[nodiscard]] std::optional<Columns> columns_in(const Cells& header,
                                                  std::span<const std::string> wanted) const {
    const std::size_t width = filled_width(cells_.back());
    const bool lines_up =
        header.size() + 1 >= width && (separator_ != ' ' || header.size() <= width);
    Columns columns;
    for (const std::string& item : wanted) {
      if (const std::int64_t number = natural_number(item);
          number >= 1 && number <= std::ssize(cells_.back())) {
        columns.push_back(number - 1);
        continue;
      }
      const bool is_exact = std::ranges::count(header, item) != 0;
      const auto matches = [&](std::string_view name) {
        return is_exact ? name == item : lower_case(name) == lower_case(item);
      };
      const auto named = std::ranges::find_if(header, matches);
      if (named == header.end() || !lines_up) return std::nullopt;
      if (std::ranges::count_if(header, matches) > 1) {
        refuse("it has several columns named {}; give --columns a number", excerpt(item));
      }
      columns.push_back(named - header.begin() + (header.size() + 1 == width ? 1 : 0));
    }
    return columns;
  }

  /// The columns of data from column `first` on, as --columns takes them.
  [[nodiscard]] std::string listed(std::size_t first) const {
    Columns numbers;
    for (const std::size_t column : data_) {
      if (column >= first) numbers.push_back(column + 1);
    }
    return fmt::to_string(fmt::join(numbers, ","));
  }

  const std::vector<TextRow>& rows_;
  char separator_;
  std::vector<Cells> cells_;
  Columns data_;
  Columns labels_;       ///< These end in text, and hold no number.
  std::size_t top_ = 0;  ///< The row under the header that --columns names.
};

}  // namespace

void read_head(const std::vector<TextRow>& rows, std::optional<std::size_t> first,
               const ReadOptions& options, Dialect& dialect) {
  TableHead head(rows, dialect.separator);
  if (!options.columns.empty()) dialect.columns = head.choose(options.columns);
  const std::size_t start = first ? *first : head.first_row();
  dialect.top.assign(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(start) + 1);
  for (std::size_t other = 0; other < options.other_columns.size(); ++other) {
    if (const auto found = head.find({&options.other_columns[other].name, 1}, start))
      dialect.other_columns[other] = found->columns.front();
  }
  if (!options.columns.empty()) return;
  if (start > 0 && !dialect.is_esri)
    dialect.index_columns = head.index_columns(start, first.has_value());
  dialect.columns = head.data_columns(start, dialect.index_columns);
  if (dialect.columns.empty()) refuse("it has no row of numbers");
  for (const auto& [other, column] : dialect.other_columns) {
    std::erase(dialect.columns, column);
    if (!dialect.columns.empty()) continue;
    refuse("it has no column of samples beside {}; --columns can name that one too",
           excerpt(options.other_columns[other].name));
  }
}

}  // namespace yoke::io
