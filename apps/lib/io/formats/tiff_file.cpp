#include "io/formats/tiff_file.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <mutex>

#include "io/base/message.hpp"

namespace yoke::io {
namespace {

/// The first error since it was cleared. Before version 4.5, libtiff has only global handlers.
thread_local std::array<char, 256> tiff_error{};

void on_tiff_error(const char* /*module*/, const char* format, va_list arguments) {
  if (tiff_error[0] != '\0') return;
  (void)std::vsnprintf(tiff_error.data(), tiff_error.size(), format, arguments);
}

/// Runs `call`, which says whether it worked.
template <class Call>
void check_tiff(Call call) {
  tiff_error[0] = '\0';
  if (call()) return;
  const std::string_view cause =
      tiff_error[0] != '\0' ? tiff_error.data() : "libtiff cannot read it";
  for (const std::string_view sign : {"JPEG data precision", "not configured", "not implemented"}) {
    if (cause.find(sign) != cause.npos) refuse("this libtiff cannot decode it: {}", cause);
  }
  refuse("it is a truncated or damaged TIFF: {}", cause);
}

TiffFile::Cursor& stream_of(thandle_t handle) { return *static_cast<TiffFile::Cursor*>(handle); }

tmsize_t read_stream(thandle_t handle, void* to, tmsize_t wanted) {
  auto& [source, position, shift] = stream_of(handle);
  const std::uint64_t start = std::min(position + shift, source.size());
  const std::uint64_t count = std::min<std::uint64_t>(wanted, source.size() - start);
  try {
    source.read(start, to, count);
  } catch (const Error&) {
    return -1;
  }
  position += count;
  return static_cast<tmsize_t>(count);
}

toff_t seek_stream(thandle_t handle, toff_t offset, int whence) {
  TiffFile::Cursor& stream = stream_of(handle);
  if (whence == SEEK_CUR) offset += stream.position;
  if (whence == SEEK_END) offset += stream.source.size();
  return stream.position = offset;
}

void silence_libtiff() {
  static std::once_flag handlers_set;
  std::call_once(handlers_set, [] {
    TIFFSetErrorHandler(on_tiff_error);
    TIFFSetWarningHandler(nullptr);
  });
}

}  // namespace

TiffFile::TiffFile(Source source) : stream_{std::move(source)} {
  silence_libtiff();
  check_tiff([&] {
    // "h" reads no directory yet, and "m" maps no memory.
    tiff_.reset(TIFFClientOpen(
        "file", "rhm", &stream_, read_stream,
        [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; }, seek_stream,
        [](thandle_t) { return 0; },
        [](thandle_t handle) -> toff_t { return stream_of(handle).source.size(); }, nullptr,
        nullptr));
    return tiff_ != nullptr;
  });
}

bool TiffFile::next_directory() {
  if (std::exchange(started_, true) && TIFFLastDirectory(get()) != 0) return false;
  check_tiff([&] { return TIFFReadDirectory(get()) != 0; });
  return true;
}

void TiffFile::open_directory(std::uint64_t offset, std::uint64_t shift) {
  check_tiff([&] { return TIFFSetSubDirectory(get(), offset) != 0; });
  stream_.shift = shift;
}

// An entry is a tag, a type, a count, and the value if it fits or else its offset.
TiffTags TiffFile::tags(std::optional<std::uint16_t> only, std::uint64_t most) const {
  TiffTags tags;
  std::uint64_t total = 0;
  const Source& source = stream_.source;
  const std::size_t word = source.peek(2, 2).find('+') != std::string::npos ? 8 : 4;
  const std::size_t lead = word == 8 ? 8 : 2;
  const std::size_t size = 4 + 2 * word;
  const std::uint64_t directory = TIFFCurrentDirOffset(get());
  const std::string entries =
      source.peek(directory + lead, number_in(source.peek(directory, lead)) * size);
  for (std::string_view entry = entries; entry.size() >= size; entry.remove_prefix(size)) {
    const auto number = static_cast<std::uint16_t>(number_in(entry.substr(0, 2)));
    if (only.value_or(number) != number || tags.contains(number)) continue;
    const auto type =
        static_cast<TIFFDataType>(std::min<std::uint64_t>(number_in(entry.substr(2, 2)), 31));
    const std::uint64_t count = number_in(entry.substr(4, word));
    const std::size_t bytes = TIFFDataWidth(type) * std::min<std::uint64_t>(count, most);
    const std::string_view value = entry.substr(4 + word, word);
    TiffTag& tag = tags[number] = {
        static_cast<std::uint16_t>(type), count,
        bytes <= word ? std::string(value.substr(0, bytes)) : source.peek(number_in(value), bytes)};
    total += tag.bytes.size();
    if (total > 2 * source.size())
      refuse("it is a damaged TIFF: its fields are longer than the file");
  }
  return tags;
}

void TiffFile::read_block(std::uint32_t block, void* to, std::uint64_t bytes) {
  const auto decode = TIFFIsTiled(get()) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  const auto wanted = static_cast<tmsize_t>(bytes);
  // Some codecs report an error, fill the block with what they have, and return success.
  check_tiff([&] { return decode(get(), block, to, wanted) == wanted && tiff_error[0] == '\0'; });
}

}  // namespace yoke::io
