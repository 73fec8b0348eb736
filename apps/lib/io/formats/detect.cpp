#include "io/formats/detect.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "io/base/message.hpp"
#include "io/formats/foreign.hpp"
#include "io/formats/npy.hpp"
#include "io/formats/text_encoding.hpp"

namespace yoke::io {
namespace {

using namespace std::string_view_literals;

/// Enough to get past a long header in a text file.
constexpr std::uint64_t probe_bytes = std::uint64_t{1} << 16;

constexpr std::array<std::pair<std::string_view, Format>, 6> signatures{{
    {npy_magic, Format::npy},
    {"\x89PNG", Format::png},
    {"II*\0"sv, Format::tiff},
    {"MM\0*"sv, Format::tiff},
    {"II+\0"sv, Format::tiff},
    {"MM\0+"sv, Format::tiff},
}};

constexpr std::array<std::pair<std::string_view, Format>, 13> extensions{{
    {".npy", Format::npy},
    {".pgm", Format::pgm},
    {".ppm", Format::pgm},
    {".pnm", Format::pgm},
    {".png", Format::png},
    {".tif", Format::tiff},
    {".tiff", Format::tiff},
    {".csv", Format::text},
    {".tsv", Format::text},
    {".txt", Format::text},
    {".raw", Format::raw},
    {".bin", Format::raw},
    {".iml", Format::iml},
}};

/// "P5" alone could be a column's name, so a width or a comment must follow it.
bool is_netpbm(std::string_view head) {
  if (head.size() < 4 || head[0] != 'P' || head[1] < '1' || head[1] > '6') return false;
  const std::size_t next = head.find_first_not_of(" \t\r\n", 2);
  if (next == std::string_view::npos) return false;
  return head[next] == '#' || (next > 2 && head[next] >= '0' && head[next] <= '9');
}

std::optional<Format> by_signature(std::string_view head) {
  for (const auto& [signature, format] : signatures) {
    if (head.starts_with(signature)) return format;
  }
  return is_netpbm(head) ? std::optional(Format::pgm) : std::nullopt;
}

std::optional<Format> by_extension(const std::string& path) {
  const std::string ending = extension(path);
  for (const auto& [known, format] : extensions) {
    if (ending == known) return format;
  }
  return std::nullopt;
}

bool is_printable(std::string_view text) {
  return std::ranges::none_of(text,
                              [](unsigned char c) { return c < ' ' && (c < '\t' || c > '\r'); });
}

/// Whether some line has digits and little else. A single run of digits could be raw bytes.
bool has_line_of_numbers(std::string_view text) {
  if (text.find_first_of(" \t\r\n,;") == std::string_view::npos) return false;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (line.find_first_not_of("0123456789+-.eE \t,;|\"") == std::string_view::npos &&
        line.find_first_of("0123456789") != std::string_view::npos) {
      return true;
    }
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return false;
}

}  // namespace

std::string extension(const std::string& path) {
  const std::size_t dot = path.find_last_of("./");
  return dot != std::string::npos && path[dot] == '.' ? lower_case(path.substr(dot)) : "";
}

std::string_view raw_flag(const ReadOptions& options) {
  if (options.endian) return "--endian";
  if (options.offset) return "--offset";
  if (options.size) return "--size";
  if (options.rows) return "--rows";
  return options.cols ? "--cols" : "";
}

Format detect_format(const Source& source, const std::string& path, const ReadOptions& options) {
  const std::string head = source.peek(0, probe_bytes);
  const std::optional<Format> named = by_extension(path);
  const std::optional<Format> signed_as = by_signature(head);
  if (signed_as == Format::npy || signed_as == Format::png) return *signed_as;

  std::uint64_t offset = 0;
  std::string text;
  append_text(source, offset, probe_bytes, text);
  const bool printable = is_printable(text);
  const bool is_table = printable && has_line_of_numbers(text);
  // Whoever gives an offset knows of the header.
  if (!signed_as && !options.offset) {
    if (!is_table) refuse_foreign_binary(head);
    refuse_foreign_text(text, extension(path));
  }
  // Raw samples can spell the other signatures, or look like text, by chance.
  if (named == Format::raw && options.dtype) return Format::raw;
  if (signed_as) return *signed_as;
  if (named == Format::iml) return Format::iml;
  if (is_table && raw_flag(options).empty()) return Format::text;
  if (options.dtype && !named) return Format::raw;
  if (head.empty()) refuse("it is empty");
  if (named) return *named;
  if (printable) return Format::text;
  refuse(
      "its format is unknown: it is not .npy, PGM, PNG, TIFF or text. For raw data, give --dtype");
}

}  // namespace yoke::io
