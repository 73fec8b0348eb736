#include "chai/number_file.hpp"

#include <algorithm>
#include <cmath>

#include "io/base/message.hpp"
#include "io/formats/text_number.hpp"
#include "io/formats/text_rows.hpp"

namespace yoke::chai {
namespace {

template <class Read>
auto naming(const std::string& path, Read read) {
  try {
    return read();
  } catch (const InvalidArgument& error) {
    io::refuse("{}: {}", path, error.what());
  }
}

}  // namespace

struct NumberFile::State {
  explicit State(const std::string& name)
      : path(name), source(naming(name, [&] { return io::Source(name); })), rows(source, 0) {}

  /// False at the end of the file.
  bool find_cell() {
    while (next == cells.size()) {
      if (!naming(path, [&] { return rows.next(row); })) return false;
      const auto has = [&](auto mark) { return row.text.find(mark) != std::string::npos; };
      // A spreadsheet that writes decimal commas divides its cells by something else.
      const bool by_commas = in_table && has(',') && (!has('\t') || has(",\t"));
      separator = has(';') ? ';' : by_commas ? ',' : ' ';
      io::split_cells(row.text, separator, cells);
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      next = 0;
    }
    return true;
  }

  void require_cell(const char* what) {
    if (find_cell()) return;
    if (row.number == 0) io::refuse("{}: the file holds no numbers", path);
    io::refuse("{}: the file ends after line {}, where {} should follow", path, row.number, what);
  }

  [[nodiscard]] std::optional<Scalar> value_of(std::string_view cell) const {
    const bool has_comma = in_table && separator != ',' && cell.find(',') != std::string::npos;
    const std::optional<io::Number> number = io::parse_number(cell, has_comma ? ',' : '.');
    return number && !number->grouped ? std::optional(number->value) : std::nullopt;
  }

  std::string path;
  io::Source source;
  io::RowReader rows;
  io::TextRow row;
  io::Cells cells;
  std::size_t next = 0;
  char separator = ' ';
  bool in_table = false;
};

NumberFile::NumberFile(const std::string& path) : state_(std::make_unique<State>(path)) {}
NumberFile::~NumberFile() = default;

std::int64_t NumberFile::whole(const char* what, std::int64_t least, std::int64_t most) {
  state_->require_cell(what);
  const std::string_view cell = state_->cells[state_->next++];
  if (cell.ends_with(",000") || (state_->separator == ';' && cell.ends_with(".000"))) {
    refuse(fmt::format("{} is {}, which may have decimals or thousands; write only digits", what,
                       io::excerpt(cell)));
  }
  const std::optional<Scalar> number = state_->value_of(cell);
  const std::optional<std::int64_t> value = number ? number->to<std::int64_t>() : std::nullopt;
  if (value && *value >= least && *value <= most) return *value;
  refuse(fmt::format("{} must be a whole number from {} to {}, not {}", what, least, most,
                     io::excerpt(cell)));
}

double NumberFile::real(const char* what) {
  state_->require_cell(what);
  const std::string_view cell = state_->cells[state_->next++];
  const std::optional<Scalar> number = state_->value_of(cell);
  const double value = number ? number->to<double>().value_or(NAN) : NAN;
  if (std::isfinite(value)) return value;
  refuse(fmt::format("{} must be a finite number, not {}", what, io::excerpt(cell)));
}

void NumberFile::begin_line(std::size_t count, const char* what) {
  state_->in_table = true;
  state_->require_cell(what);
  if (state_->cells.size() == count) return;
  refuse(fmt::format("{} must have {} value{}, but {} has {}", what, count, count == 1 ? "" : "s",
                     io::excerpt(state_->row.text), state_->cells.size()));
}

void NumberFile::require_room_for(std::uint64_t numbers) const {
  // Below this it is read all the same, to say on which line it ends.
  constexpr std::uint64_t few = 1 << 24;
  if (numbers <= std::max(few, state_->source.size())) return;
  refuse(fmt::format("this calls for {} numbers, but the file has only {} bytes", numbers,
                     state_->source.size()));
}

bool NumberFile::has_more() { return state_->find_cell(); }

void NumberFile::end(const std::string& what) {
  if (has_more()) refuse("there is more after " + what);
}

void NumberFile::refuse(const std::string& problem) const {
  io::refuse("{}, line {}: {}", state_->path, state_->row.number, problem);
}

}  // namespace yoke::chai
