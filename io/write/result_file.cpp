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

namespace yoke::io {
namespace {

static_assert(std::endian::native == std::endian::little, ".npy output is a copy of memory");

bool names_csv(const std::string& path) {
  const std::string ending = extension(path);
  if (!ending.empty() && ending != ".npy" && ending != ".csv") {
    refuse("cannot write {}: the extension must be .npy or .csv", path);
  }
  return ending == ".csv";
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

ResultFile::ResultFile(const std::string& path) : csv_(names_csv(path)), file_(path) {}

void ResultFile::commit() {
  others_.push_back(&file_);
  commit_together(others_);
}

void ResultFile::write(const Layout& layout, View data) {
  if (data.on_device || data.dtype != layout.dtype || data.size < layout.size()) {
    refuse("cannot write {}: the data is not a {} array in host memory", file_.path(),
           layout.text());
  }
  if (csv_) {
    write_csv(file_, layout, data);
  } else {
    file_.write(npy_header(layout));
    file_.write({static_cast<const char*>(data.data), layout.bytes()});
  }
  commit();
}

void ResultFile::write_histogram(std::span<const std::uint64_t> counts,
                                 std::span<const double> edges) {
  if (edges.size() != counts.size() + 1) {
    refuse("cannot write {}: a histogram has one more edge than bins", file_.path());
  }
  if (!csv_) {
    write({DType::u64, {counts.size()}}, counts);
    return;
  }
  file_.write("lo,hi,count\n");
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    write_cell(file_, edges[bin], ',');
    write_cell(file_, edges[bin + 1], ',');
    write_cell(file_, counts[bin], '\n');
  }
  commit();
}

}  // namespace yoke::io
