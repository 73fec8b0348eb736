#include "io/write/result_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "io/base/message.hpp"
#include "io/formats/detect.hpp"
#include "io/formats/npy.hpp"
#include "io/write/image.hpp"

namespace yoke::io {
namespace {

static_assert(std::endian::native == std::endian::little, ".npy output is a copy of memory");

/// The shortest text that reads back as the same value, and for a float as a float.
template <class T>
char* print_cell(std::array<char, 40>& text, T value) {
  if constexpr (std::is_floating_point_v<T>) {
    char* const end =
        std::to_chars(text.data(), &text.back(), std::isnan(value) ? std::abs(value) : value).ptr;
    return std::strpbrk(text.data(), ".en") == nullptr ? std::copy_n(".0", 2, end) : end;
  } else {
    return std::to_chars(text.data(), &text.back(), value).ptr;
  }
}

template <class T>
void write_cell(OutputFile& file, T value, char after) {
  std::array<char, 40> text{};
  char* const end = print_cell(text, value);
  *end = after;
  file.write({text.data(), end + 1});
}

std::uint64_t cells_in_line(const Layout& layout) {
  const std::size_t axes = layout.shape.size();
  if (axes < 2) return 1;
  return layout.shape.back() * (layout.channels ? layout.shape[axes - 2] : 1);
}

/// In quotes where a reader would take it for more than a name.
std::string quoted_name(std::string_view name) {
  if (name.find_first_of(",;\t|\"#") == std::string_view::npos) return std::string(name);
  std::string quoted = "\"";
  for (; !name.empty(); name.remove_prefix(name.starts_with("\"\"") ? 2 : 1)) {
    quoted.append(name[0] == '"' ? 2 : 1, name[0]);
  }
  return quoted + '"';
}

void write_headings(OutputFile& file, const Metadata::Table& table, std::string_view separator) {
  for (const auto& [lead, names] : table.headings) {
    file.write(lead);
    for (std::size_t at = 0; at < names.size(); ++at) {
      file.write(fmt::format("{}{}", at == 0 ? "" : separator, quoted_name(names[at])));
    }
    file.write("\n");
  }
}

/// Writes an array that was read from a table in the way that the table was written.
template <class T>
void write_table(OutputFile& file, const Metadata::Table& table, std::span<const T> values) {
  const std::string_view separator = table.semicolons ? ";" : ",";
  write_headings(file, table, separator);
  const std::size_t width = table.whole.size();
  // Whole numbers over fractions would read back as a header.
  std::vector<bool> whole = table.whole;
  for (std::size_t at = 0; std::is_floating_point_v<T> && at < values.size(); ++at) {
    const auto real = static_cast<double>(values[at]);
    if (std::isfinite(real) && real != std::trunc(real)) whole[at % width] = false;
  }
  for (std::size_t at = 0; at < values.size(); ++at) {
    const auto real = static_cast<double>(values[at]);
    const bool as_whole =
        std::is_floating_point_v<T> && whole[at % width] && std::abs(real) < 0x1p64;
    std::array<char, 40> digits{};
    std::string text = as_whole ? fmt::format("{:.0f}", real)
                                : std::string(digits.data(), print_cell(digits, values[at]));
    if (table.semicolons) std::ranges::replace(text, '.', ',');
    if (std::isnan(real) && table.missing) text = *table.missing;
    // A reader skips a line of bare separators at either end, and takes an empty corner for a
    // header's.
    if (text.empty() && at % width == 0) text = at == 0 && table.headings.empty() ? "NA" : "\"\"";
    file.write(text.append((at + 1) % width == 0 ? "\n" : separator));
  }
}

/// A sample that its bits or its palette cannot hold would be written as another.
void check_samples_fit(const Metadata& metadata, View data, const std::string& path) {
  if (metadata.bits == 0 && metadata.palette.colours.empty()) return;
  const std::uint64_t limit = metadata.palette.colours.empty() ? std::uint64_t{1} << metadata.bits
                                                               : metadata.palette.size();
  const std::uint64_t largest = data.dtype == DType::u8
                                    ? std::ranges::max(data.as<std::uint8_t>())
                                    : std::ranges::max(data.as<std::uint16_t>());
  if (largest < limit) return;
  refuse("cannot write {}: the {} of {} only the values 0 to {}, and the result has {}", path,
         metadata.palette.colours.empty() ? "bits" : "colours", metadata.path + " allow", limit - 1,
         largest);
}

void write_csv(OutputFile& file, const Layout& layout, View data) {
  const std::uint64_t size = layout.size();
  const std::uint64_t width = cells_in_line(layout);
  dispatch(layout.dtype, [&](auto zero) {
    using T = decltype(zero);
    using Printed =
        std::conditional_t<std::is_floating_point_v<T>, T,
                           std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;
    const auto values = data.as<T>();
    if (layout.metadata && layout.metadata->format == Format::text) {
      return write_table<T>(file, layout.metadata->table, values.first(size));
    }
    for (std::uint64_t i = 0; i < size; ++i) {
      write_cell<Printed>(file, values[i], (i + 1) % width == 0 ? '\n' : ',');
    }
  });
}

}  // namespace

Format output_format(const std::string& path) {
  const std::string ending = extension(path);
  if (ending.empty() || ending == ".npy") return Format::npy;
  if (ending == ".csv") return Format::text;
  if (ending == ".png") return Format::png;
  if (ending == ".tif" || ending == ".tiff") return Format::tiff;
  refuse("cannot write {}: the extension must be .npy or .csv, or for an image .png or .tif", path);
}

ResultFile::ResultFile(const std::string& path) : format_(output_format(path)), file_(path) {}

void ResultFile::commit() {
  others_.push_back(&file_);
  commit_together(others_);
}

void ResultFile::write(const Layout& layout, View data) {
  if (data.on_device || data.dtype != layout.dtype || data.size < layout.size()) {
    refuse("cannot write {}: the data is not a {} array in host memory", file_.path(),
           layout.text());
  }
  const auto* const bytes = static_cast<const std::byte*>(data.data);
  if (layout.metadata && layout.size() != 0 &&
      (format_ == Format::png || format_ == Format::tiff)) {
    check_samples_fit(*layout.metadata, slice(data, 0, layout.size()), file_.path());
  }
  if (format_ == Format::text) {
    write_csv(file_, layout, data);
  } else if (format_ == Format::png) {
    write_png(file_, layout, bytes);
  } else if (format_ == Format::tiff) {
    write_tiff(file_, layout, bytes);
  } else {
    file_.write(npy_header(layout));
    file_.write({static_cast<const char*>(data.data), layout.bytes()});
  }
  commit();
}

void ResultFile::write_histogram(const Layout& layout, View counts, std::span<const double> edges,
                                 std::span<const long double> exact_edges) {
  const bool is_sum = counts.dtype == DType::f64;
  if (layout.shape.empty() || edges.size() != layout.shape.back() + 1 ||
      (!exact_edges.empty() && exact_edges.size() != edges.size()) ||
      (!is_sum && counts.dtype != DType::u64)) {
    refuse("cannot write {}: a histogram is of u64 or f64, with one more edge than bins",
           file_.path());
  }
  if (format_ != Format::text) return write(layout, counts);
  const bool grouped = layout.shape.size() > 1;
  file_.write(fmt::format("{}lo,hi,{}\n", grouped ? "group," : "", is_sum ? "sum" : "count"));
  const auto sums = is_sum ? counts.as<double>() : std::span<const double>();
  const auto wholes = is_sum ? std::span<const std::uint64_t>() : counts.as<std::uint64_t>();
  const std::uint64_t bins = edges.size() - 1;
  const auto write_edge = [&](std::uint64_t at) {
    const long double exact = exact_edges.empty() ? NAN : exact_edges[at];
    const bool whole = exact == std::trunc(exact) && std::abs(exact) <= 0x1p64L;
    whole ? file_.write(fmt::format("{:.0f},", exact)) : write_cell(file_, edges[at], ',');
  };
  for (std::uint64_t at = 0; at < counts.size; ++at) {
    if (grouped) write_cell(file_, at / bins, ',');
    write_edge(at % bins);
    write_edge(at % bins + 1);
    is_sum ? write_cell(file_, sums[at], '\n') : write_cell(file_, wholes[at], '\n');
  }
  commit();
}

}  // namespace yoke::io
