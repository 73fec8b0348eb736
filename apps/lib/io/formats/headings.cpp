#include "io/formats/headings.hpp"

#include <algorithm>

#include "io/formats/text_number.hpp"

namespace yoke::io {
namespace {

/// A line is a header if it has a cell for each column, and is the last or else is all names.
Metadata::Heading heading_of(const std::string& lead, const std::string& text, bool is_last,
                             const Dialect& dialect) {
  const std::size_t width = cells_of(dialect.top.back().text, dialect.separator).size();
  Cells cells = cells_of(text, dialect.separator);
  if (is_last && dialect.index_columns == 1 && cells.size() + 1 == width)
    cells.insert(cells.begin(), "");
  const bool fits =
      cells.size() > std::ranges::max(dialect.columns) && filled_width(cells) <= width;
  const bool is_names = lead.empty() && std::ranges::none_of(cells, is_number);
  if (!fits || (!is_last && !is_names)) return {lead + text};
  Metadata::Heading heading{lead + (!lead.empty() && text.starts_with(' ') ? " " : "")};
  for (const std::size_t column : dialect.columns) heading.names.emplace_back(cells[column]);
  return heading;
}

}  // namespace

Metadata headings_of(const Source& source, const Dialect& dialect) {
  Metadata metadata;
  metadata.table.semicolons = dialect.separator == ';' && dialect.decimal == ',';
  std::vector<Metadata::Heading>& headings = metadata.table.headings;
  if (dialect.is_esri) {
    metadata.lose("the header of its grid");
    if (const auto nodata = find_nodata(dialect))
      headings.push_back({"# nodata = " + nodata->text()});
    return metadata;
  }
  std::uint64_t line = 0;
  for (const TextRow& row : dialect.top) {
    const std::uint64_t others = row.number - line - 1 - row.comments.size();
    if (others != 0 && line != 0 && &row != &dialect.top.back()) headings.emplace_back();
    line = row.number;
    for (const std::string& comment : row.comments) {
      const bool is_last = dialect.top.size() == 1 && &comment == &row.comments.back();
      headings.push_back(heading_of("#", comment, is_last, dialect));
    }
    if (&row == &dialect.top.back()) break;
    headings.push_back(heading_of("", row.text, &row + 1 == &dialect.top.back(), dialect));
  }
  // The dialect holds only so many of the lines, and no comment that follows a value.
  std::uint64_t rows = 0;
  std::uint64_t comments = 0;
  for (const TextRow& row : dialect.top) comments += row.comments.size();
  try {
    RowReader reader(source, 1);
    for (TextRow row; reader.next(row) && row.number < line;)
      rows += row.text.starts_with("sep=") ? 0 : 1;
    if (rows < dialect.top.size() && reader.comments() == comments) return metadata;
  } catch (const InvalidArgument&) {  // NOLINT(*-empty-catch): skipped rows need not be sound.
  }
  metadata.lose("some of its notes or comments");
  return metadata;
}

}  // namespace yoke::io
