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

Format format_named(const std::string& path) {
  const std::string ending = extension(path);
  if (ending.empty() || ending == ".npy") return Format::npy;
  if (ending == ".csv") return Format::text;
  if (ending == ".png") return Format::png;
  if (ending == ".tif" || ending == ".tiff") return Format::tiff;
  refuse("cannot write {}: the extension must be .npy or .csv, or for an image .png or .tif", path);
}

/// The shortest text that reads back as the same value, and for a float as a float.
template <class T>
void write_cell(OutputFile& file, T value, char after) {
  std::array<char, 40> text{};
  char* end = text.data();
  if constexpr (std::is_floating_point_v<T>) {
    end = std::to_chars(end, &text.back(), std::isnan(value) ? std::abs(value) : value).ptr;
    if (std::strpbrk(text.data(), ".en") == nullptr) end = std::copy_n(".0", 2, end);
  } else {
    end = std::to_chars(end, &text.back(), value).ptr;
  }
  *end++ = after;
  file.write({text.data(), end});
}

std::uint64_t cells_in_line(const Layout& layout) {
  const std::size_t axes = layout.shape.size();
  if (axes < 2) return 1;
  return layout.shape.back() * (layout.channels ? layout.shape[axes - 2] : 1);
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
    for (std::uint64_t i = 0; i < size; ++i) {
      write_cell<Printed>(file, values[i], (i + 1) % width == 0 ? '\n' : ',');
    }
  });
}

}  // namespace

ResultFile::ResultFile(const std::string& path) : format_(format_named(path)), file_(path) {}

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

void ResultFile::write_histogram(const Layout& layout, View counts, std::span<const double> edges) {
  const bool is_sum = counts.dtype == DType::f64;
  if (layout.shape.empty() || edges.size() != layout.shape.back() + 1 ||
      (!is_sum && counts.dtype != DType::u64)) {
    refuse("cannot write {}: a histogram is of u64 or f64, with one more edge than bins",
           file_.path());
  }
  if (format_ != Format::text) return write(layout, counts);
  const bool grouped = layout.shape.size() > 1;
  file_.write(fmt::format("{}lo,hi,{}\n", grouped ? "group," : "", is_sum ? "sum" : "count"));
  const std::uint64_t bins = edges.size() - 1;
  for (std::uint64_t at = 0; at < counts.size; ++at) {
    if (grouped) write_cell(file_, at / bins, ',');
    write_cell(file_, edges[at % bins], ',');
    write_cell(file_, edges[at % bins + 1], ',');
    is_sum ? write_cell(file_, counts.as<double>()[at], '\n')
           : write_cell(file_, counts.as<std::uint64_t>()[at], '\n');
  }
  commit();
}

}  // namespace yoke::io
