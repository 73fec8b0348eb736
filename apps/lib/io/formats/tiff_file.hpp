// A libtiff handle on a Source, with libtiff's errors as exceptions.
#pragma once

#include <tiffio.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "io/formats/source.hpp"

namespace yoke::io {

/// Keeps libtiff from printing its errors and warnings.
void silence_libtiff();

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

  struct Entry {
    std::uint64_t count = 0;
    std::string bytes{};  ///< Of at most 64 values.
  };
  /// A field as the file has it, where libtiff would drop it, pad it or not know it.
  [[nodiscard]] std::optional<Entry> raw_entry(std::uint16_t tag) const;
  /// The number in these bytes, in the file's order.
  [[nodiscard]] std::uint64_t number_in(std::string_view bytes) const;

  /// Decodes the first `bytes` bytes of a strip or tile.
  void read_block(std::uint32_t block, void* to, std::uint64_t bytes);

  struct Stream {
    Source source;
    std::uint64_t position = 0;
    std::uint64_t shift = 0;
  };

 private:
  Stream stream_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
  bool started_ = false;
};

}  // namespace yoke::io
