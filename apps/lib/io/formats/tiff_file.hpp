// A libtiff handle on a Source, with libtiff's errors as exceptions.
#pragma once

#include <tiffio.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "io/base/metadata.hpp"
#include "io/formats/source.hpp"

namespace yoke::io {

/// For one thread. It starts on no directory.
class TiffFile {
 public:
  explicit TiffFile(Source source);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile() = default;

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }
  [[nodiscard]] std::uint64_t size() const { return stream_.source.size(); }

  /// Goes to the first directory, and then to each later one. False after the last.
  bool next_directory();
  /// Goes to the directory at `offset`, and from then on reads `shift` bytes further into the file.
  void open_directory(std::uint64_t offset, std::uint64_t shift);

  /// A field's value, or its default, or 0. T must be the type that libtiff gives the field.
  template <class T>
  [[nodiscard]] T field(std::uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

  /// The fields as the file has them, where libtiff would drop, pad or not know one. Each has at
  /// most `most` values. With `only`, the others are left out.
  [[nodiscard]] TiffTags tags(std::optional<std::uint16_t> only = {},
                              std::uint64_t most = UINT32_MAX) const;
  /// One of them, whose count is 0 if it is absent.
  [[nodiscard]] TiffTag tag(std::uint16_t number, std::uint64_t most = UINT32_MAX) const {
    return tags(number, most)[number];
  }
  [[nodiscard]] std::endian endian() const {
    return TIFFIsBigEndian(get()) != 0 ? std::endian::big : std::endian::little;
  }
  /// The number in these bytes, in the file's order.
  [[nodiscard]] std::uint64_t number_in(std::string_view bytes) const {
    return io::number_in(bytes, endian());
  }

  /// Decodes the first `bytes` bytes of a strip or tile.
  void read_block(std::uint32_t block, void* to, std::uint64_t bytes);

  struct Cursor {
    Source source;
    std::uint64_t position = 0;
    std::uint64_t shift = 0;
  };

 private:
  Cursor stream_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
  bool started_ = false;
};

}  // namespace yoke::io
